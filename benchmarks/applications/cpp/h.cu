// Set H. Each kernel has a twin of the same name in ../src/h.rs.
#include "prelude.h"

// Multiplies each row of a tensor by a square matrix of side n, which is at most 128. A block takes a row.
KERNEL(128) doitgen(IN(double) a, IN(double) c4, OUT(double) out, int nq, int n) {
  __shared__ double row[128];
  int p = threadIdx.x, q = blockIdx.x, r = blockIdx.y;
  int start = (r * nq + q) * n;
  if (p < n) row[p] = a[start + p];
  __syncthreads();
  if (p >= n) return;
  double sum = 0;
  for (int s = 0; s < n; s++) sum += row[s] * c4[s * n + p];
  out[start + p] = sum;
}

// Weighs each particle by how much more the `count` pixels around it look like the object than like the background.
KERNEL(256) particle_filter(IN(float) xs, IN(float) ys, IN(float) weights, IN(int) offsets, IN(uint8_t) frame, OUT(float) out,
                            int n, int count, int width, int height) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  int cx = (int)(xs[i] + 0.5f), cy = (int)(ys[i] + 0.5f);
  float likelihood = 0;
  for (int k = 0; k < count; k++) {
    int x = cx + offsets[2 * k], y = cy + offsets[2 * k + 1];
    if (x < 0 || x >= width || y < 0 || y >= height) continue;
    int pixel = frame[y * width + x];
    likelihood += (float)((pixel - 100) * (pixel - 100) - (pixel - 228) * (pixel - 228)) * 0.02f;
  }
  out[i] = weights[i] * expf(likelihood / count);
}

// The first pass of a bucket sort: each key's bucket among 1024, and how many of a block's 4096 keys each bucket gets.
KERNEL(256) bucket_count(IN(float) keys, IN(float) pivots, OUT(int) buckets, OUT(unsigned) counts, int n) {
  __shared__ float lowest[1024];
  __shared__ unsigned tally[1024];
  int t = threadIdx.x, block = blockIdx.x;
  for (int b = t; b < 1024; b += 256) {
    lowest[b] = pivots[b];
    tally[b] = 0;
  }
  __syncthreads();
  int end = min((block + 1) * 4096, n);
  for (int i = block * 4096 + t; i < end; i += 256) {
    float key = keys[i];
    int bucket = 0;
    for (int jump = 512; jump > 0; jump >>= 1)
      if (key >= lowest[bucket + jump]) bucket += jump;
    buckets[i] = bucket;
    atomicAdd(&tally[bucket], 1u);
  }
  __syncthreads();
  for (int b = t; b < 1024; b += 256) counts[block * 1024 + b] = tally[b];
}

// The reversible 5/3 wavelet along rows, with the low band on the left. A block lifts 512 samples, and the edges mirror.
KERNEL(256) dwt53(IN(int) image, OUT(int) out, int width) {
  __shared__ int tile[515];
  int t = threadIdx.x, first = blockIdx.x * 512, y = blockIdx.y;
  for (int j = t; j < 515; j += 256) {
    int x = abs(first + j - 2);
    if (x >= width) x = 2 * (width - 1) - x;
    tile[j] = image[y * width + x];
  }
  __syncthreads();
  for (int j = 2 * t + 1; j < 514; j += 512) tile[j] -= (tile[j - 1] + tile[j + 1]) >> 1;
  __syncthreads();
  int at = y * width + first / 2 + t;
  out[at] = tile[2 * t + 2] + ((tile[2 * t + 1] + tile[2 * t + 3] + 2) >> 2);
  out[at + width / 2] = tile[2 * t + 3];
}

// Counts the ways to finish each board of queens. A board is three masks: the columns and diagonals under attack.
KERNEL(128) nqueens(IN(unsigned) boards, OUT(unsigned) solutions, int n, int size) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (i >= n) return;
  unsigned columns[12], left[12], right[12], untried[12];
  unsigned all = (1u << size) - 1, found = 0;
  columns[0] = boards[i];
  left[0] = boards[n + i];
  right[0] = boards[2 * n + i];
  untried[0] = all & ~(columns[0] | left[0] | right[0]);
  int depth = 0;
  while (depth >= 0) {
    unsigned open = untried[depth];
    if (open == 0) {
      depth--;
      continue;
    }
    unsigned queen = open & -open;
    untried[depth] = open ^ queen;
    unsigned c = columns[depth] | queen, l = (left[depth] | queen) << 1, r = (right[depth] | queen) >> 1;
    if (c == all) {
      found++;
      continue;
    }
    depth++;
    columns[depth] = c;
    left[depth] = l;
    right[depth] = r;
    untried[depth] = all & ~(c | l | r);
  }
  solutions[i] = found;
}

// How far each suffix of each read matches a reference, by a walk down its suffix trie. Node 0 is the root, and no child.
KERNEL(256) trie_match(IN(unsigned) children, IN(uint8_t) reads, OUT(unsigned) lengths, int n, int read_len) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  int end = (i / read_len + 1) * read_len;
  unsigned node = 0, length = 0;
  for (int j = i; j < end; j++) {
    node = children[4 * node + reads[j]];
    if (node == 0) break;
    length++;
  }
  lengths[i] = length;
}

// The rates of change of a membrane's voltage and of its three gates.
DEVICE void membrane_rates(const float state[4], float current, float rates[4]) {
  float v = state[0], m = state[1], h = state[2], n = state[3];
  float sodium = 120.0f * m * m * m * h * (v - 50.0f), potassium = 36.0f * n * n * n * n * (v + 77.0f);
  rates[0] = current - sodium - potassium - 0.3f * (v + 54.4f);
  rates[1] = 0.1f * (v + 40.0f) / (1.0f - expf(-0.1f * (v + 40.0f))) * (1.0f - m) - 4.0f * expf(-0.0556f * (v + 65.0f)) * m;
  rates[2] = 0.07f * expf(-0.05f * (v + 65.0f)) * (1.0f - h) - 1.0f / (1.0f + expf(-0.1f * (v + 35.0f))) * h;
  rates[3] = 0.01f * (v + 55.0f) / (1.0f - expf(-0.1f * (v + 55.0f))) * (1.0f - n) - 0.125f * expf(-0.0125f * (v + 65.0f)) * n;
}

// Advances each of n Hodgkin-Huxley cells by the midpoint method.
KERNEL(128) hodgkin_huxley(IN(float4) cells, IN(float) currents, OUT(float4) out, int n, int steps, float dt) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (i >= n) return;
  float4 cell = cells[i];
  float state[4] = {cell.x, cell.y, cell.z, cell.w}, current = currents[i];
  for (int step = 0; step < steps; step++) {
    float rates[4], middle[4];
    membrane_rates(state, current, rates);
    for (int k = 0; k < 4; k++) middle[k] = state[k] + 0.5f * dt * rates[k];
    membrane_rates(middle, current, rates);
    for (int k = 0; k < 4; k++) state[k] += dt * rates[k];
  }
  out[i] = float4{state[0], state[1], state[2], state[3]};
}

// Rotary position embedding: turns each of n pairs of features by the cosine and sine for its token's position.
KERNEL(256) rotary(IN(float2) features, IN(int) positions, IN(float2) turns, OUT(float2) out, int n, int heads, int pairs) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  int token = i / (heads * pairs);
  float2 turn = turns[positions[token] * pairs + i % pairs], pair = features[i];
  out[i] = float2{pair.x * turn.x - pair.y * turn.y, pair.x * turn.y + pair.y * turn.x};
}

DEVICE float box_area(float4 box) { return (box.z - box.x) * (box.w - box.y); }

DEVICE float box_overlap(float4 a, float4 b) {
  float width = fmaxf(fminf(a.z, b.z) - fmaxf(a.x, b.x), 0.0f), height = fmaxf(fminf(a.w, b.w) - fmaxf(a.y, b.y), 0.0f);
  float both = width * height;
  return both / (box_area(a) + box_area(b) - both);
}

// Non-maximum suppression: for each box, a bit for each later box that it overlaps. A block compares 64 with 64.
KERNEL(64) nms(IN(float4) boxes, OUT(uint64_t) masks, int n, float threshold) {
  __shared__ float4 others[64];
  int t = threadIdx.x, column = blockIdx.x, row = blockIdx.y;
  if (column < row) return;
  int count = min(n - column * 64, 64), i = row * 64 + t;
  if (t < count) others[t] = boxes[column * 64 + t];
  __syncthreads();
  if (i >= n) return;
  float4 own = boxes[i];
  uint64_t mask = 0;
  for (int k = row == column ? t + 1 : 0; k < count; k++)
    if (box_overlap(own, others[k]) > threshold) mask |= 1ull << k;
  masks[i * ((n + 63) / 64) + column] = mask;
}

// Pearson's statistic for each of n markers. A row has one person's genotypes, 0 to 2, and the cases come first.
KERNEL(256) chi_square(IN(uint8_t) genotypes, OUT(float) out, int n, int cases, int controls) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  int people = cases + controls;
  unsigned ill[3] = {}, well[3] = {};
  for (int p = 0; p < cases; p++) ill[genotypes[(size_t)p * n + i]]++;
  for (int p = cases; p < people; p++) well[genotypes[(size_t)p * n + i]]++;
  float sum = 0;
  for (int g = 0; g < 3; g++) {
    if (ill[g] + well[g] == 0) continue;
    float share = (float)(ill[g] + well[g]) / people;
    float expect_ill = share * cases, expect_well = share * controls;
    float off_ill = ill[g] - expect_ill, off_well = well[g] - expect_well;
    sum += off_ill * off_ill / expect_ill + off_well * off_well / expect_well;
  }
  out[i] = sum;
}
