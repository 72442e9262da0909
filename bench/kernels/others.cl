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

kernel void half_storage(global const float4 *in, global half *out) {
  size_t i = get_global_id(0);
  vstore_half4(in[i], i, out);
  vstore_half4(vload_half4(i, out) * 2, i, out);
}

kernel void modular_power(global const uint *in, global uint *out) {
  ulong base = in[get_global_id(0)], modulus = base / 2 | 1, result = 1;
  for (uint bits = 65539; bits; bits /= 2) {
    if (bits & 1) result = result * base % modulus;
    base = base * base % modulus;
  }
  out[get_global_id(0)] = result;
}

kernel void local_histogram(global const uchar *in, global uint *bins) {
  local uint own[256];
  own[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < 4; i++) atomic_inc(&own[in[i * get_global_size(0) + get_global_id(0)]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&bins[get_local_id(0)], own[get_local_id(0)]);
}

kernel void bitonic_sort(global const uint *in, global uint *out) {
  local uint keys[256];
  uint own = get_local_id(0);
  keys[own] = in[get_global_id(0)];
  for (uint run = 2; run <= 256; run *= 2)
    for (uint gap = run / 2; gap > 0; gap /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      uint other = own ^ gap;
      if (other > own && (keys[own] > keys[other]) == ((own & run) == 0)) {
        uint key = keys[own];
        keys[own] = keys[other];
        keys[other] = key;
      }
    }
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = keys[own];
}

kernel void special_functions(global const float *in, global float *out) {
  float x = in[get_global_id(0)];
  out[get_global_id(0)] = erf(x) + asin(x) * acos(x) + sinh(x) - cosh(x) + log1p(x) * expm1(x) + sinpi(x);
}

kernel void saturating(global const int *in, global int *out) {
  int a = in[get_global_id(0)], b = a * 0x2545f491;
  short2 halves = add_sat(as_short2(a), as_short2(b));
  out[get_global_id(0)] = as_int(halves) ^ mul_hi(a, b) ^ hadd(a, b) ^ abs_diff(a, b) ^ convert_short_sat(a >> 14);
}

kernel void quantise(global const float4 *in, global uchar4 *out) {
  float4 colour = in[get_global_id(0)] - 0.25f;
  out[get_global_id(0)] = convert_uchar4_sat_rte(sign(colour) * fmod(colour * 8, 1.5f) * 200);
}

kernel void sparse_product(global const uint *columns, global const float *values, global float *out) {
  uint first = get_global_id(0) * 16, end = first + columns[first] % 16;
  float sum = 0;
  for (uint at = first; at < end; at++) sum += values[at] * values[columns[at] & 0xffff];
  out[get_global_id(0)] = sum;
}

typedef struct { float place[3], speed[3], mass; } Particle;

kernel void structures(global const Particle *in, global Particle *out) {
  Particle own = in[get_global_id(0)];
  for (int axis = 0; axis < 3; axis++) own.place[axis] += own.speed[axis] / (own.mass + 1);
  out[get_global_id(0)] = own;
}
