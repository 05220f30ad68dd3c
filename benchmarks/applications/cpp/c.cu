// Set C. Each kernel has a twin of the same name in ../src/c.rs.
#include "prelude.h"

// A chip's temperature after `steps` time steps, in tiles of 16x16 that lose a ring of cells with each step.
KERNEL(256) hotspot(IN(float) power, IN(float) src, OUT(float) dst, int cols, int rows, int steps, float rate, float gx,
                    float gy, float gz, float ambient) {
  __shared__ float tile[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, bx = blockIdx.x, by = blockIdx.y;
  int inner = 16 - 2 * steps;
  int x = bx * inner - steps + tx, y = by * inner - steps + ty;
  bool inside = x >= 0 && x < cols && y >= 0 && y < rows;
  float t = 0, p = 0;
  if (inside) {
    t = src[y * cols + x];
    p = power[y * cols + x];
  }
  int west = x > 0 ? tx - 1 : tx, east = x < cols - 1 ? tx + 1 : tx;
  int north = y > 0 ? ty - 1 : ty, south = y < rows - 1 ? ty + 1 : ty;
  for (int i = 0; i < steps; i++) {
    tile[ty][tx] = t;
    __syncthreads();
    if (inside && tx > i && tx < 15 - i && ty > i && ty < 15 - i) {
      float across = tile[ty][west] + tile[ty][east] - 2.0f * t;
      float down = tile[north][tx] + tile[south][tx] - 2.0f * t;
      t += rate * (p + across * gx + down * gy + (ambient - t) * gz);
    }
    __syncthreads();
  }
  if (inside && tx >= steps && tx < 16 - steps && ty >= steps && ty < 16 - steps) dst[y * cols + x] = t;
}

struct alignas(16) Sample { float kx, ky, kz, magnitude; };

// The Q matrix of an MRI reconstruction: each voxel sums a complex exponential for each sample of k-space.
KERNEL(256) mri_q(IN(Sample) samples, IN(float) xs, IN(float) ys, IN(float) zs, OUT(float) real, OUT(float) imaginary, int n,
                  int count) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  float x = xs[i], y = ys[i], z = zs[i], re = 0, im = 0;
  for (int k = 0; k < count; k++) {
    Sample s = samples[k];
    float angle = 6.2831855f * (s.kx * x + s.ky * y + s.kz * z);
    re += s.magnitude * __cosf(angle);
    im += s.magnitude * __sinf(angle);
  }
  real[i] = re;
  imaginary[i] = im;
}

// A sparse matrix in jagged diagonals times a vector. Entry k of the i-th longest row is at starts[k] + i.
KERNEL(256) spmv_jds(IN(float) values, IN(int) columns, IN(int) starts, IN(int) lengths, IN(int) order, IN(float) x,
                     OUT(float) y, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  int length = lengths[i];
  float sum = 0;
  for (int k = 0; k < length; k++) {
    int at = starts[k] + i;
    sum += values[at] * x[columns[at]];
  }
  y[order[i]] = sum;
}

// LU decomposition without pivoting, with a block for each matrix of side n <= 64 and a thread for each row.
KERNEL(64) lud(IN(float) in, OUT(float) out, int n) {
  __shared__ float a[64][65];
  int t = threadIdx.x, first = blockIdx.x * n * n;
  if (t < n)
    for (int i = 0; i < n; i++) a[i][t] = in[first + i * n + t];
  __syncthreads();
  for (int k = 0; k < n - 1; k++) {
    if (t > k && t < n) {
      float factor = a[t][k] / a[k][k];
      a[t][k] = factor;
      for (int j = k + 1; j < n; j++) a[t][j] -= factor * a[k][j];
    }
    __syncthreads();
  }
  if (t < n)
    for (int i = 0; i < n; i++) out[first + i * n + t] = a[i][t];
}

// `count` counts keys. A leaf has a value for each, and any other page has one child more.
struct Page { int count, keys[15], children[16]; };

// Each query's value in a B+ tree with `height` levels above its leaves, or 0 if it has none.
KERNEL(256) btree(IN(Page) pages, IN(int) queries, OUT(int) answers, int n, int root, int height) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  int key = queries[i], at = root;
  for (int level = 0; level < height; level++) {
    const Page &page = pages[at];
    int slot = 0;
    while (slot < page.count && page.keys[slot] <= key) slot++;
    at = page.children[slot];
  }
  const Page &leaf = pages[at];
  int answer = 0;
  for (int slot = 0; slot < leaf.count; slot++) {
    if (leaf.keys[slot] == key) {
      answer = leaf.children[slot];
      break;
    }
  }
  answers[i] = answer;
}

// The two products of a BiCG step, q = A p and s = A^T r, with a thread for each row and column.
KERNEL(128) bicg(IN(float) a, IN(float) p, IN(float) r, OUT(float) q, OUT(float) s, int n) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (i >= n) return;
  float along = 0, down = 0;
  for (int j = 0; j < n; j++) along += a[i * n + j] * p[j];
  q[i] = along;
  for (int j = 0; j < n; j++) down += a[j * n + i] * r[j];
  s[i] = down;
}

// The median of the 5x5 pixels around each, by half a selection sort. Block 32x8, and the edges repeat.
KERNEL(256) median5(IN(uint8_t) image, OUT(uint8_t) out, int width, int height) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x >= width || y >= height) return;
  uint8_t window[25];
#pragma unroll
  for (int k = 0; k < 25; k++) {
    int u = min(max(x + k % 5 - 2, 0), width - 1), v = min(max(y + k / 5 - 2, 0), height - 1);
    window[k] = image[v * width + u];
  }
#pragma unroll
  for (int i = 0; i <= 12; i++) {
#pragma unroll
    for (int j = i + 1; j < 25; j++) {
      uint8_t a = window[i], b = window[j];
      window[i] = min((int)a, (int)b);
      window[j] = max((int)a, (int)b);
    }
  }
  out[y * width + x] = window[12];
}

DEVICE float wave_sum(float value) {
#pragma unroll
  for (int mask = WAVE / 2; mask; mask /= 2) value += shuffle_xor(value, mask);
  return value;
}

// Layer normalisation with a gain and a bias, with a wave for each row.
KERNEL(256) layernorm(IN(float) in, IN(float) gain, IN(float) bias, OUT(float) out, int width, int rows, float epsilon) {
  int row = blockIdx.x * (256 / WAVE) + threadIdx.x / WAVE, lane = threadIdx.x % WAVE;
  if (row >= rows) return;
  const float *x = in + row * width;
  float sum = 0;
  for (int i = lane; i < width; i += WAVE) sum += x[i];
  float mean = wave_sum(sum) / width;
  float squares = 0;
  for (int i = lane; i < width; i += WAVE) squares += (x[i] - mean) * (x[i] - mean);
  float scale = 1.0f / sqrtf(wave_sum(squares) / width + epsilon);
  for (int i = lane; i < width; i += WAVE) out[row * width + i] = (x[i] - mean) * scale * gain[i] + bias[i];
}

DEVICE unsigned rotate_left(unsigned x, int by) { return x << by | x >> (32 - by); }

DEVICE void quarter_round(unsigned *x, int a, int b, int c, int d) {
  x[a] += x[b], x[d] = rotate_left(x[d] ^ x[a], 16);
  x[c] += x[d], x[b] = rotate_left(x[b] ^ x[c], 12);
  x[a] += x[b], x[d] = rotate_left(x[d] ^ x[a], 8);
  x[c] += x[d], x[b] = rotate_left(x[b] ^ x[c], 7);
}

// Encrypts with ChaCha20, with a thread for each 64 bytes. `key` has 8 words and `nonce` has 3.
KERNEL(256) chacha20(IN(unsigned) key, IN(unsigned) nonce, IN(uint4) plain, OUT(uint4) cipher, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  unsigned start[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, x[16];
#pragma unroll
  for (int k = 0; k < 8; k++) start[4 + k] = key[k];
  start[12] = i;
#pragma unroll
  for (int k = 0; k < 3; k++) start[13 + k] = nonce[k];
#pragma unroll
  for (int k = 0; k < 16; k++) x[k] = start[k];
  for (int pass = 0; pass < 10; pass++) {
#pragma unroll
    for (int k = 0; k < 4; k++) quarter_round(x, k, 4 + k, 8 + k, 12 + k);
#pragma unroll
    for (int k = 0; k < 4; k++) quarter_round(x, k, 4 + (k + 1) % 4, 8 + (k + 2) % 4, 12 + (k + 3) % 4);
  }
#pragma unroll
  for (int k = 0; k < 4; k++) {
    uint4 text = plain[4 * i + k];
    text.x ^= x[4 * k] + start[4 * k];
    text.y ^= x[4 * k + 1] + start[4 * k + 1];
    text.z ^= x[4 * k + 2] + start[4 * k + 2];
    text.w ^= x[4 * k + 3] + start[4 * k + 3];
    cipher[4 * i + k] = text;
  }
}

// Solves n tridiagonal systems by the Thomas algorithm. Equation k of system i is at k * n + i.
KERNEL(128) thomas(IN(float) lower, IN(float) diagonal, IN(float) upper, IN(float) right, OUT(float) x, OUT(float) ratios,
                   int n, int len) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (i >= n) return;
  float ratio = 0, value = 0;
  for (int k = 0; k < len; k++) {
    int at = k * n + i;
    float inverse = 1.0f / (diagonal[at] - lower[at] * ratio);
    ratio = upper[at] * inverse;
    value = (right[at] - lower[at] * value) * inverse;
    ratios[at] = ratio;
    x[at] = value;
  }
  for (int k = len - 2; k >= 0; k--) {
    int at = k * n + i;
    value = x[at] - ratios[at] * value;
    x[at] = value;
  }
}
