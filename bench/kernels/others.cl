// Kernels of further kinds, which are shown beside the mean but are no part of it.

kernel void tiled_product(global const float *a, global const float *b, global float *c, int n) {
  local float left[16][16], right[16][16];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}

kernel void n_body(global const float4 *bodies, global float4 *out, int count) {
  float3 own = bodies[get_global_id(0)].xyz, pull = 0;
  for (int other = 0; other < count; other++) {
    float3 apart = bodies[other].xyz - own;
    float near = rsqrt(dot(apart, apart) + 0.01f);
    pull += apart * (bodies[other].w * near * near * near);
  }
  out[get_global_id(0)] = (float4)(pull, 0);
}

kernel void insertion_sort(global const uint *in, global uint *out) {
  uint values[16];
  for (int i = 0; i < 16; i++) {
    uint value = in[get_global_id(0) * 16 + i];
    int place = i;
    for (; place > 0 && values[place - 1] > value; place--) values[place] = values[place - 1];
    values[place] = value;
  }
  out[get_global_id(0)] = values[8];
}

kernel void grey_bytes(global const uchar4 *in, global uchar *out) {
  int4 pixel = convert_int4(in[get_global_id(0)]);
  out[get_global_id(0)] = convert_uchar_sat((pixel.x * 299 + pixel.y * 587 + pixel.z * 114) / 1000);
}

kernel void collatz(global uint *out) {
  uint steps = 0;
  for (ulong n = get_global_id(0) + 1; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  out[get_global_id(0)] = steps;
}

kernel void binary_search(global const float *wanted, global uint *out) {
  uint low = 0, high = 4096;
  while (low < high) {
    uint middle = (low + high) / 2;
    if (middle / 4096.0f < wanted[get_global_id(0)]) low = middle + 1; else high = middle;
  }
  out[get_global_id(0)] = low;
}

kernel void transpose(global const float *in, global float *out, int side) {
  out[get_global_id(0) * side + get_global_id(1)] = in[get_global_id(1) * side + get_global_id(0)];
}

kernel void doubles(global const float *in, global float *out) {
  double x = in[get_global_id(0)] + 0.5;
  out[get_global_id(0)] = exp(-x * x) * sqrt(x) + log(x) / (1 + x);
}
