// Set E. Each kernel has a twin of the same name in ../src/e.rs.
#include "prelude.h"

// Updates the electric field of a two-dimensional Yee grid in place, with a source along the first row. Block 32x8.
KERNEL(256) fdtd2d(IN(double) hz, IN(double) source, OUT(double) ex, OUT(double) ey, int nx, int ny, int step) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x >= nx || y >= ny) return;
  int i = y * nx + x;
  if (y == 0) ey[i] = source[step];
  else ey[i] -= 0.5 * (hz[i] - hz[i - nx]);
  if (x > 0) ex[i] -= 0.5 * (hz[i] - hz[i - 1]);
}

// The last phase of a round of blocked Floyd-Warshall: paths through the pivot's 32 vertices, and which one. Block 32x8.
KERNEL(256) floyd_warshall(IN(int) distances, OUT(int) shorter, OUT(int) via, int n, int pivot) {
  __shared__ int to_pivot[32][32], from_pivot[32][32];
  int tx = threadIdx.x, ty = threadIdx.y, bx = blockIdx.x, by = blockIdx.y;
  if (bx == pivot || by == pivot) return;
  for (int row = ty; row < 32; row += 8) {
    to_pivot[row][tx] = distances[(by * 32 + row) * n + pivot * 32 + tx];
    from_pivot[row][tx] = distances[(pivot * 32 + row) * n + bx * 32 + tx];
  }
  __syncthreads();
  for (int row = ty; row < 32; row += 8) {
    int at = (by * 32 + row) * n + bx * 32 + tx;
    int best = distances[at], through = -1;
#pragma unroll
    for (int k = 0; k < 32; k++) {
      int length = to_pivot[row][k] + from_pivot[k][tx];
      if (length < best) {
        best = length;
        through = pivot * 32 + k;
      }
    }
    shorter[at] = best;
    via[at] = through;
  }
}

// A step of modified Gram-Schmidt: a block takes the unit vector q out of a column of m, and keeps the product in r.
KERNEL(256) gramschmidt(IN(float) a, IN(float) q, OUT(float) out, OUT(float) r, int m) {
  __shared__ float partial[256];
  int t = threadIdx.x, j = blockIdx.x;
  float sum = 0;
  for (int i = t; i < m; i += 256) sum += q[i] * a[j * m + i];
  partial[t] = sum;
  __syncthreads();
  for (int s = 128; s > 0; s >>= 1) {
    if (t < s) partial[t] += partial[t + s];
    __syncthreads();
  }
  float product = partial[0];
  if (t == 0) r[j] = product;
  for (int i = t; i < m; i += 256) out[j * m + i] = a[j * m + i] - product * q[i];
}

// The sums of absolute differences between a macroblock and the frame before, moved by -8 to 7 each way. Block 16x16.
KERNEL(256) motion_sad(IN(uint8_t) frame, IN(uint8_t) before, OUT(uint16_t) sums, int width, int height) {
  __shared__ uint8_t block[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, bx = blockIdx.x, by = blockIdx.y;
  block[ty][tx] = frame[(by * 16 + ty) * width + bx * 16 + tx];
  __syncthreads();
  int left = bx * 16 + tx - 8, top = by * 16 + ty - 8, sum = 0;
  for (int v = 0; v < 16; v++) {
    int y = min(max(top + v, 0), height - 1);
#pragma unroll
    for (int u = 0; u < 16; u++) {
      int x = min(max(left + u, 0), width - 1);
      sum += abs((int)block[v][u] - (int)before[y * width + x]);
    }
  }
  sums[(by * (width / 16) + bx) * 256 + ty * 16 + tx] = (uint16_t)sum;
}

// A Metropolis update of one colour of a periodic Ising lattice. Each colour of the checkerboard has its own array.
KERNEL(256) ising(IN(int8_t) spins, IN(int8_t) others, IN(float) randoms, OUT(int8_t) out, int cols, int rows, int colour,
                  float beta) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= rows * cols) return;
  int y = i / cols, x = i % cols;
  int up = y > 0 ? y - 1 : rows - 1, down = y + 1 < rows ? y + 1 : 0;
  int left = x > 0 ? x - 1 : cols - 1, right = x + 1 < cols ? x + 1 : 0;
  int side = y % 2 == colour ? left : right;
  int around = others[up * cols + x] + others[down * cols + x] + others[i] + others[y * cols + side];
  int spin = spins[i];
  float chance = expf(-2.0f * beta * (float)(around * spin));
  out[i] = (int8_t)(randoms[i] < chance ? -spin : spin);
}

// A bilateral filter, whose weights fall with distance and with difference. Block 16x16, and the window stops at the edges.
KERNEL(256) bilateral(IN(float) image, OUT(float) out, int width, int height, int radius, float by_distance, float by_value) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x >= width || y >= height) return;
  int left = max(x - radius, 0), right = min(x + radius, width - 1);
  int top = max(y - radius, 0), bottom = min(y + radius, height - 1);
  float centre = image[y * width + x], sum = 0, total = 0;
  for (int v = top; v <= bottom; v++) {
    for (int u = left; u <= right; u++) {
      float value = image[v * width + u], difference = value - centre;
      float distance = (float)((u - x) * (u - x) + (v - y) * (v - y));
      float weight = expf(-(distance * by_distance + difference * difference * by_value));
      sum += weight * value;
      total += weight;
    }
  }
  out[y * width + x] = sum / total;
}

// The largest value in each window of some square planes, with a thread for each of the n outputs.
KERNEL(256) max_pool(IN(float) in, OUT(float) out, int n, int side, int out_side, int size, int stride) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  int x = i % out_side, y = i / out_side % out_side, plane = i / out_side / out_side;
  const float *corner = in + (plane * side + y * stride) * side + x * stride;
  float best = -3.402823466e38f;
  for (int v = 0; v < size; v++)
    for (int u = 0; u < size; u++) best = fmaxf(best, corner[v * side + u]);
  out[i] = best;
}

struct alignas(16) Eight { unsigned keys[8]; };

// Merges two sorted lists. A thread finds where its diagonal crosses the merge path, and takes eight keys from there.
KERNEL(128) merge_path(IN(unsigned) a, IN(unsigned) b, OUT(Eight) out, int a_len, int b_len) {
  int t = blockIdx.x * 128 + threadIdx.x, diagonal = 8 * t;
  if (diagonal >= a_len + b_len) return;
  int low = max(diagonal - b_len, 0), high = min(diagonal, a_len);
  while (low < high) {
    int middle = (low + high) / 2;
    if (a[middle] <= b[diagonal - 1 - middle]) low = middle + 1;
    else high = middle;
  }
  int i = low, j = diagonal - low;
  Eight merged;
#pragma unroll
  for (int k = 0; k < 8; k++) {
    if (j >= b_len || (i < a_len && a[i] <= b[j])) merged.keys[k] = a[i++];
    else merged.keys[k] = b[j++];
  }
  out[t] = merged;
}

// Each particle's smoothed density, from the 27 unit cells around it. Particles are sorted by cell, and w is the mass.
KERNEL(128) sph_density(IN(float4) particles, IN(int) starts, OUT(float) densities, int n, int side) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (i >= n) return;
  float4 own = particles[i];
  int cx = (int)own.x, cy = (int)own.y, cz = (int)own.z;
  int left = max(cx - 1, 0), right = min(cx + 1, side - 1);
  float sum = 0;
  for (int z = max(cz - 1, 0); z <= min(cz + 1, side - 1); z++) {
    for (int y = max(cy - 1, 0); y <= min(cy + 1, side - 1); y++) {
      int row = (z * side + y) * side;
      for (int j = starts[row + left], end = starts[row + right + 1]; j < end; j++) {
        float4 other = particles[j];
        float dx = own.x - other.x, dy = own.y - other.y, dz = own.z - other.z;
        float gap = 1.0f - (dx * dx + dy * dy + dz * dz);
        if (gap > 0) sum += other.w * gap * gap * gap;
      }
    }
  }
  densities[i] = 1.5666814f * sum;
}

// A xorshift step, and a number in (0, 1].
DEVICE float next_uniform(unsigned &state) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return (float)((state >> 8) + 1) * (1.0f / 16777216.0f);
}

DEVICE float next_normal(unsigned &state) {
  float radius = sqrtf(-2.0f * logf(next_uniform(state)));
  return radius * __cosf(6.2831855f * (next_uniform(state) - 0.5f));
}

// The payoff of an Asian call on each of n Monte Carlo paths. `drift` and `volatility` are those of one step.
KERNEL(256) asian_option(IN(unsigned) seeds, OUT(float) payoffs, int n, int steps, float spot, float strike, float drift,
                         float volatility) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  unsigned state = seeds[i];
  float price = spot, sum = 0;
  for (int step = 0; step < steps; step++) {
    price *= expf(drift + volatility * next_normal(state));
    sum += price;
  }
  payoffs[i] = fmaxf(sum / steps - strike, 0.0f);
}
