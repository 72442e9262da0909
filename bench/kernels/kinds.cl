// One kernel for each kind of work that `run` is measured on. Any first part of a grid can run alone.

kernel void streaming(float a, global const float *x, global float *y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}

kernel void matrix_product(global const float *a, global const float *b, global float *c, int n) {
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

kernel void divergent_loops(global uint *turns, int side) {
  int column = get_global_id(0), row = get_global_id(1);
  float cx = 3.0f * column / side - 2.1f, cy = 2.4f * ((row + side / 3) % side) / side - 1.2f, x = 0, y = 0;
  uint turn = 0;
  while (turn < 200 && x * x + y * y < 4) {
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
    turn++;
  }
  turns[row * side + column] = turn;
}

kernel void reduction_and_scan(global const uint *in, global uint *out, local uint *shared) {
  uint own = get_local_id(0), size = get_local_size(0), value = in[get_global_id(0)];
  shared[own] = value;
  for (uint step = size / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < step) shared[own] = max(shared[own], shared[own + step]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint largest = shared[0];
  for (uint step = 1; step < size; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[own] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own >= step) value += shared[own - step];
  }
  out[get_global_id(0)] = value ^ largest;
}

kernel void atomics(global const uint *in, global uint *bins) {
  atomic_inc(&bins[in[get_global_id(0)] % 1024]);
}

kernel void transcendental(global const float *in, global float *out) {
  size_t i = get_global_id(0);
  float x = in[i] * 8 + 0.01f;
  out[i] = sin(x) * exp(-x) + cos(3 * x) * log(x) + pow(x, 0.7f) + atan2(x, 2.0f);
}

kernel void stencil(global const float *in, global float *out, int side) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      sum += in[clamp(y + dy, 0, side - 1) * side + clamp(x + dx, 0, side - 1)];
  out[y * side + x] = sum / 9;
}

kernel void gather(global const uint *links, global const float *table, global float *out) {
  size_t i = get_global_id(0);
  uint at = i;
  float sum = 0;
  for (int hop = 0; hop < 4; hop++) {
    at = links[at] & 0xffff;
    sum += table[at];
  }
  out[i] = sum;
}

kernel void integer_hashing(global const uint *in, global uint *out) {
  size_t i = get_global_id(0);
  uint a = in[i], b = i, c = 0x9e3779b9;
  for (int round = 0; round < 16; round++) {
    a += b; c = rotate(c ^ a, 16u);
    b += c; a = rotate(a ^ b, 12u) * 0x85ebca6b;
    a ^= a >> 13;
  }
  out[i] = a ^ b ^ c;
}

kernel void vector_types(global const float4 *points, constant float4 *matrix, global float4 *out) {
  size_t i = get_global_id(0);
  float4 p = points[i];
  float4 moved = p.x * matrix[0] + p.y * matrix[1] + p.z * matrix[2] + matrix[3];
  float3 normal = normalize(cross(moved.xyz, p.zxy) + 2);
  out[i] = (float4)(normal, clamp(dot(moved, p), 0.0f, 4.0f));
}
