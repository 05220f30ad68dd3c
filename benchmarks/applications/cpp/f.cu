// Set F. Each kernel has a twin of the same name in ../src/f.rs.
#include "prelude.h"

// A step of Gaussian elimination, in place: takes multiples of row t from the rows below it. Block 32x8.
KERNEL(256) gaussian(IN(float) multipliers, OUT(float) a, OUT(float) b, int n, int t) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x >= n - t || y >= n - 1 - t) return;
  int row = y + 1 + t, col = x + t;
  float m = multipliers[row];
  a[row * n + col] -= m * a[t * n + col];
  if (x == 0) b[row] -= m * b[t];
}

// A block sums what 16 inputs give each of 16 hidden units. Row 0 and column 0 of the weights are the bias's. Block 16x16.
KERNEL(256) backprop(IN(float) inputs, IN(float) weights, OUT(float) partial, int hidden) {
  __shared__ float nodes[16], products[16][16];
  int tx = threadIdx.x, ty = threadIdx.y, block = blockIdx.x;
  int row = block * 16 + ty + 1;
  if (tx == 0) nodes[ty] = inputs[row];
  __syncthreads();
  products[ty][tx] = weights[row * (hidden + 1) + tx + 1] * nodes[ty];
  __syncthreads();
  for (int s = 2; s <= 16; s *= 2) {
    if (ty % s == 0) products[ty][tx] += products[ty + s / 2][tx];
    __syncthreads();
  }
  if (ty == 0) partial[block * hidden + tx] = products[0][tx];
}

// The cut-off Coulomb potential on 8x8x8 lattice points, from the 27 bins around them. A bin has up to 8 atoms, and a
// charge of 0 ends it. One layer of bins surrounds the nx by ny regions. Block 8x8x2.
KERNEL(128) cutcp(IN(float4) bins, OUT(float) lattice, int nx, int ny, float spacing, float cutoff2) {
  __shared__ float4 atoms[27 * 8];
  int tx = threadIdx.x, ty = threadIdx.y, tz = threadIdx.z, bx = blockIdx.x, by = blockIdx.y, bz = blockIdx.z;
  for (int i = (tz * 8 + ty) * 8 + tx; i < 27 * 8; i += 128) {
    int near = i / 8;
    int bin = ((bz + near / 9) * (ny + 2) + by + near / 3 % 3) * (nx + 2) + bx + near % 3;
    atoms[i] = bins[bin * 8 + i % 8];
  }
  __syncthreads();
  float x = (bx * 8 + tx) * spacing, y = (by * 8 + ty) * spacing, z = (bz * 8 + tz * 4) * spacing;
  float inverse = 1.0f / cutoff2, energy[4] = {};
  for (int bin = 0; bin < 27; bin++) {
    for (int k = 0; k < 8; k++) {
      float4 atom = atoms[bin * 8 + k];
      if (atom.w == 0) break;
      float dx = atom.x - x, dy = atom.y - y, flat = dx * dx + dy * dy;
#pragma unroll
      for (int p = 0; p < 4; p++) {
        float dz = atom.z - (z + p * spacing), r2 = flat + dz * dz;
        if (r2 < cutoff2) {
          float s = 1.0f - r2 * inverse;
          energy[p] += atom.w / sqrtf(r2) * s * s;
        }
      }
    }
  }
  for (int p = 0; p < 4; p++)
    lattice[((bz * 8 + tz * 4 + p) * ny * 8 + by * 8 + ty) * nx * 8 + bx * 8 + tx] = energy[p];
}

// A round of Jones-Plassmann colouring: a vertex that outranks its uncoloured neighbours takes the lowest free colour.
KERNEL(256) colouring(IN(int) starts, IN(int) neighbours, IN(unsigned) ranks, IN(int) colours, OUT(int) next, int n) {
  int v = blockIdx.x * 256 + threadIdx.x;
  if (v >= n) return;
  int colour = colours[v];
  if (colour < 0) {
    unsigned own = ranks[v], used = 0;
    bool highest = true;
    for (int e = starts[v], end = starts[v + 1]; e < end; e++) {
      int u = neighbours[e], taken = colours[u];
      if (taken >= 0) {
        used |= 1u << taken;
      } else if (ranks[u] > own || (ranks[u] == own && u > v)) {
        highest = false;
        break;
      }
    }
    if (highest) {
      colour = 0;
      while ((used >> colour) & 1) colour++;
    }
  }
  next[v] = colour;
}

DEVICE unsigned rotate_right(unsigned x, int by) { return x >> by | x << (32 - by); }

// Encrypts n blocks with AES-128. The one T-table is kept in shared memory, and its second byte is the S-box.
KERNEL(256) aes128(IN(uint4) plain, IN(unsigned) table, IN(unsigned) keys, OUT(uint4) cipher, int n) {
  __shared__ unsigned te[256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t;
  te[t] = table[t];
  __syncthreads();
  if (i >= n) return;
  uint4 block = plain[i];
  unsigned s[4] = {block.x ^ keys[0], block.y ^ keys[1], block.z ^ keys[2], block.w ^ keys[3]}, next[4];
  for (int round = 1; round < 10; round++) {
#pragma unroll
    for (int c = 0; c < 4; c++)
      next[c] = te[s[c] >> 24] ^ rotate_right(te[s[(c + 1) % 4] >> 16 & 255], 8) ^
                rotate_right(te[s[(c + 2) % 4] >> 8 & 255], 16) ^ rotate_right(te[s[(c + 3) % 4] & 255], 24) ^
                keys[round * 4 + c];
    for (int c = 0; c < 4; c++) s[c] = next[c];
  }
#pragma unroll
  for (int c = 0; c < 4; c++)
    next[c] = (te[s[c] >> 24] << 8 & 0xff000000) ^ (te[s[(c + 1) % 4] >> 16 & 255] & 0xff0000) ^
              (te[s[(c + 2) % 4] >> 8 & 255] & 0xff00) ^ (te[s[(c + 3) % 4] & 255] >> 8 & 0xff) ^ keys[40 + c];
  cipher[i] = uint4{next[0], next[1], next[2], next[3]};
}

// A step of the Adam optimiser, in place. `rate` includes the correction for bias.
KERNEL(256) adam(IN(float) gradients, OUT(float) weights, OUT(float) means, OUT(float) squares, int n, float beta1,
                 float beta2, float rate, float decay) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  float g = gradients[i], w = weights[i];
  float m = beta1 * means[i] + (1.0f - beta1) * g, v = beta2 * squares[i] + (1.0f - beta2) * g * g;
  means[i] = m;
  squares[i] = v;
  weights[i] = w - rate * (m / (sqrtf(v) + 1e-8f) + decay * w);
}

// How many steps each point stays within a radius of 2, up to `limit`. Block 16x16.
KERNEL(256) mandelbrot(OUT(unsigned) counts, int width, int height, double left, double top, double step, int limit) {
  int px = blockIdx.x * 16 + threadIdx.x, py = blockIdx.y * 16 + threadIdx.y;
  if (px >= width || py >= height) return;
  double cx = left + px * step, cy = top + py * step, x = cx, y = cy;
  int count = 0;
  while (count < limit && x * x + y * y <= 4.0) {
    double next = x * x - y * y + cx;
    y = 2.0 * x * y + cy;
    x = next;
    count++;
  }
  counts[py * width + px] = count;
}

// The Jaccard weight of each of n edges. Each of the shorter list of neighbours is searched for in the longer.
KERNEL(256) jaccard(IN(int) starts, IN(int) sources, IN(int) targets, OUT(float) weights, int n) {
  int e = blockIdx.x * 256 + threadIdx.x;
  if (e >= n) return;
  int u = sources[e], v = targets[e];
  int u_len = starts[u + 1] - starts[u], v_len = starts[v + 1] - starts[v];
  const int *few = targets + starts[u_len <= v_len ? u : v], *many = targets + starts[u_len <= v_len ? v : u];
  int few_len = min(u_len, v_len), many_len = max(u_len, v_len), common = 0;
  for (int k = 0; k < few_len; k++) {
    int wanted = few[k], low = 0, high = many_len;
    while (low < high) {
      int middle = (low + high) / 2;
      if (many[middle] < wanted) low = middle + 1;
      else high = middle;
    }
    if (low < many_len && many[low] == wanted) common++;
  }
  weights[e] = (float)common / (float)(u_len + v_len - common);
}

DEVICE unsigned scramble(unsigned k) { return rotate_right(k * 0xcc9e2d51u, 17) * 0x1b873593u; }

// The 32-bit MurmurHash3 of each of n strings, which are packed end to end.
KERNEL(256) murmur3(IN(uint8_t) bytes, IN(int) starts, OUT(unsigned) hashes, int n, unsigned seed) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  const uint8_t *key = bytes + starts[i];
  int len = starts[i + 1] - starts[i], whole = len & ~3;
  unsigned h = seed, tail = 0;
  for (int k = 0; k < whole; k += 4) {
    unsigned word = key[k] | key[k + 1] << 8 | key[k + 2] << 16 | (unsigned)key[k + 3] << 24;
    h = rotate_right(h ^ scramble(word), 19) * 5 + 0xe6546b64u;
  }
  for (int k = len - 1; k >= whole; k--) tail = tail << 8 | key[k];
  h ^= scramble(tail) ^ len;
  h = (h ^ h >> 16) * 0x85ebca6bu;
  h = (h ^ h >> 13) * 0xc2b2ae35u;
  hashes[i] = h ^ h >> 16;
}

// A filter of up to 64 taps over n samples, which are taken to be followed by zeros.
KERNEL(256) fir(IN(float) signal, IN(float) taps, OUT(float) out, int n, int count) {
  __shared__ float window[256 + 64];
  int t = threadIdx.x, first = blockIdx.x * 256;
  for (int k = t; k < 256 + count - 1; k += 256) window[k] = first + k < n ? signal[first + k] : 0.0f;
  __syncthreads();
  if (first + t >= n) return;
  float sum = 0;
  for (int k = 0; k < count; k++) sum += taps[k] * window[t + k];
  out[first + t] = sum;
}
