// Set G. Each kernel has a twin of the same name in ../src/g.rs.
#include "prelude.h"

#ifdef __AMDGCN__
DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
#endif

// Bilinear demosaicing of an RGGB image into RGBA, mirrored at the edges. Block 32x8.
KERNEL(256) debayer(IN(uint8_t) raw, OUT(unsigned) out, int width, int height) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  if (x >= width || y >= height) return;
  int left = x > 0 ? x - 1 : 1, right = x + 1 < width ? x + 1 : width - 2;
  int up = (y > 0 ? y - 1 : 1) * width, down = (y + 1 < height ? y + 1 : height - 2) * width, row = y * width;
  int centre = raw[row + x], across = raw[row + left] + raw[row + right], along = raw[up + x] + raw[down + x];
  int own, green, other;
  if ((x & 1) == (y & 1)) {
    own = centre;
    green = (across + along + 2) / 4;
    other = (raw[up + left] + raw[up + right] + raw[down + left] + raw[down + right] + 2) / 4;
  } else {
    own = (across + 1) / 2;
    green = centre;
    other = (along + 1) / 2;
  }
  int red = y & 1 ? other : own, blue = y & 1 ? own : other;
  out[row + x] = 0xff000000u | blue << 16 | green << 8 | red;
}

// `up` and `down` are the discounted chances of a step, and `jump` is the logarithm of its size.
struct Call { float spot, strike, jump, up, down; };

// A block prices a European call on a binomial tree of fewer than 1024 steps.
KERNEL(256) binomial(IN(Call) calls, OUT(float) prices, int steps) {
  __shared__ float values[2][1024];
  int t = threadIdx.x, option = blockIdx.x, from = 0;
  Call call = calls[option];
  for (int i = t; i <= steps; i += 256)
    values[0][i] = fmaxf(call.spot * expf(call.jump * (float)(2 * i - steps)) - call.strike, 0.0f);
  __syncthreads();
  for (int level = steps; level > 0; level--) {
    for (int i = t; i < level; i += 256)
      values[1 - from][i] = call.up * values[from][i + 1] + call.down * values[from][i];
    from = 1 - from;
    __syncthreads();
  }
  if (t == 0) prices[option] = values[from][0];
}

// Parallel-beam backprojection of a filtered sinogram, with linear interpolation between bins. Block 16x16.
KERNEL(256) backprojection(IN(float) sinogram, IN(float) cosines, IN(float) sines, OUT(float) image, int size, int angles,
                           int bins) {
  int px = blockIdx.x * 16 + threadIdx.x, py = blockIdx.y * 16 + threadIdx.y;
  if (px >= size || py >= size) return;
  float x = px - 0.5f * (size - 1), y = py - 0.5f * (size - 1), middle = 0.5f * (bins - 1), sum = 0;
  for (int a = 0; a < angles; a++) {
    float at = x * cosines[a] + y * sines[a] + middle;
    if (at >= 0 && at < (float)(bins - 1)) {
      int bin = (int)at;
      float part = at - bin;
      sum += (1.0f - part) * sinogram[a * bins + bin] + part * sinogram[a * bins + bin + 1];
    }
  }
  image[py * size + px] = sum * 3.1415927f / angles;
}

// The next diagonal of Nussinov's RNA folding, for a sequence in each row of the grid. A table is stored by diagonals:
// the score of bases i to i + d is at d * n + i.
KERNEL(128) nussinov(IN(uint8_t) bases, IN(int16_t) tables, OUT(int16_t) next, int n, int gap) {
  int i = blockIdx.x * 128 + threadIdx.x, sequence = blockIdx.y;
  if (i + gap >= n) return;
  int table = sequence * gap * n;
  int paired = bases[sequence * n + i] + bases[sequence * n + i + gap] == 3;
  int best = tables[table + (gap - 2) * n + i + 1] + paired;
  for (int d = 0; d < gap; d++)
    best = max(best, tables[table + d * n + i] + tables[table + (gap - 1 - d) * n + i + d + 1]);
  next[sequence * n + i] = (int16_t)best;
}

// Looks up n keys in a table of 2^bits slots with linear probing. A key of 0 marks an empty slot, and a miss gives -1.
KERNEL(256) hash_probe(IN(uint64_t) keys, IN(int) values, IN(uint64_t) queries, OUT(int) found, int n, int bits) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  uint64_t wanted = queries[i];
  int capacity = 1 << bits, slot = (int)(wanted * 0x9e3779b97f4a7c15ull >> (64 - bits)), value = -1;
  for (int tries = 0; tries < capacity; tries++) {
    uint64_t key = keys[slot];
    if (key == wanted) {
      value = values[slot];
      break;
    }
    if (key == 0) break;
    slot = (slot + 1) & (capacity - 1);
  }
  found[i] = value;
}

// Combines a value from each of the block's 256 threads.
template <typename Op> DEVICE float combine(float value, float *partial, Op op) {
  for (int mask = WAVE / 2; mask > 0; mask /= 2) value = op(value, shuffle_xor(value, mask));
  if (threadIdx.x % WAVE == 0) partial[threadIdx.x / WAVE] = value;
  __syncthreads();
  value = partial[0];
  for (int wave = 1; wave < 256 / WAVE; wave++) value = op(value, partial[wave]);
  return value;
}

// A block gives the softmax cross-entropy of a row of logits, and its gradient.
KERNEL(256) cross_entropy(IN(float) logits, IN(int) labels, OUT(float) gradients, OUT(float) losses, int classes) {
  __shared__ float tops[8], sums[8];
  int t = threadIdx.x, sample = blockIdx.x, label = labels[sample];
  const float *row = logits + sample * classes;
  float top = -3.402823466e38f, sum = 0;
  for (int c = t; c < classes; c += 256) top = fmaxf(top, row[c]);
  top = combine(top, tops, [](float a, float b) { return fmaxf(a, b); });
  for (int c = t; c < classes; c += 256) sum += expf(row[c] - top);
  sum = combine(sum, sums, [](float a, float b) { return a + b; });
  float shift = top + logf(sum);
  for (int c = t; c < classes; c += 256) gradients[sample * classes + c] = expf(row[c] - shift) - (c == label ? 1.0f : 0.0f);
  if (t == 0) losses[sample] = shift - row[label];
}

// Deriche's recursive smoothing along columns: a thread runs down its column, and then adds a run back up.
KERNEL(128) deriche(IN(float) image, OUT(float) out, int width, int height, float a1, float a2, float a3, float a4, float b1,
                    float b2) {
  int x = blockIdx.x * 128 + threadIdx.x;
  if (x >= width) return;
  float in1 = 0, in2 = 0, out1 = 0, out2 = 0;
  for (int y = 0; y < height; y++) {
    float pixel = image[y * width + x], value = a1 * pixel + a2 * in1 + b1 * out1 + b2 * out2;
    out[y * width + x] = value;
    in1 = pixel;
    out2 = out1;
    out1 = value;
  }
  in1 = out1 = out2 = 0;
  for (int y = height - 1; y >= 0; y--) {
    float value = a3 * in1 + a4 * in2 + b1 * out1 + b2 * out2;
    out[y * width + x] += value;
    in2 = in1;
    in1 = image[y * width + x];
    out2 = out1;
    out1 = value;
  }
}

struct alignas(8) Offset { int x, y; };

// Scores each pixel as a cell's centre: the best squared mean over variance of the outward gradient on some circles.
// The gradients have a margin, and offsets count from its corner. Block 16x16.
KERNEL(256) gicov(IN(float) grad_x, IN(float) grad_y, IN(Offset) offsets, IN(float2) normals, OUT(float) scores, int width,
                  int height, int pitch, int circles, int points) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x >= width || y >= height) return;
  float best = 0;
  for (int circle = 0; circle < circles; circle++) {
    float sum = 0, squares = 0;
    for (int p = 0; p < points; p++) {
      Offset offset = offsets[circle * points + p];
      float2 normal = normals[p];
      int at = (y + offset.y) * pitch + x + offset.x;
      float outward = grad_x[at] * normal.x + grad_y[at] * normal.y;
      sum += outward;
      squares += outward * outward;
    }
    float mean = sum / points, variance = (squares - sum * mean) / (points - 1);
    best = fmaxf(best, mean * mean / variance);
  }
  scores[y * width + x] = best;
}

// `value` is a threshold, or a leaf's score if `left` is 0. The right child follows the left.
struct Node { unsigned feature; float value; unsigned left; };

// The mean score that a forest of decision trees gives each of n samples.
KERNEL(128) forest(IN(Node) nodes, IN(unsigned) roots, IN(float) samples, OUT(float) scores, int n, int trees, int features) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (i >= n) return;
  const float *sample = samples + i * features;
  float sum = 0;
  for (int tree = 0; tree < trees; tree++) {
    Node node = nodes[roots[tree]];
    while (node.left != 0) node = nodes[node.left + (sample[node.feature] > node.value)];
    sum += node.value;
  }
  scores[i] = sum / trees;
}

struct alignas(16) Descriptor { unsigned words[8]; };

// The nearest of m binary descriptors to each query, and how many bits differ. The queries fill whole blocks.
KERNEL(128) hamming_match(IN(Descriptor) queries, IN(Descriptor) known, OUT(unsigned) matches, OUT(unsigned) distances, int m) {
  __shared__ Descriptor tile[128];
  int t = threadIdx.x, i = blockIdx.x * 128 + t, best = 257, nearest = 0;
  Descriptor query = queries[i];
  for (int first = 0; first < m; first += 128) {
    int count = min(128, m - first);
    if (t < count) tile[t] = known[first + t];
    __syncthreads();
    for (int k = 0; k < count; k++) {
      int distance = 0;
#pragma unroll
      for (int w = 0; w < 8; w++) distance += __popc(query.words[w] ^ tile[k].words[w]);
      if (distance < best) {
        best = distance;
        nearest = first + k;
      }
    }
    __syncthreads();
  }
  matches[i] = nearest;
  distances[i] = best;
}
