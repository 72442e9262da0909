#pragma OPENCL EXTENSION cl_khr_subgroups : enable

// The result is the same for any sub-group size, so that devices can be compared.
kernel void sub_groups(global const uint *in, global uint *out) {
  uint value = in[get_global_id(0)];
  uint total = sub_group_reduce_add(value), scanned = sub_group_scan_inclusive_add(value);
  uint last = sub_group_broadcast(scanned, get_sub_group_size() - 1);
  out[get_global_id(0)] = total - last + scanned - sub_group_scan_exclusive_add(value);
}
