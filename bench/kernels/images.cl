// Apart from the other kinds, since some runtimes have no images.

kernel void images(read_only image2d_t in, write_only image2d_t out) {
  const sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float2 from = (float2)(0.9f * at.x + 0.1f * at.y, 0.9f * at.y + 0.05f * at.x);
  write_imagef(out, at, read_imagef(in, linear, from));
}
