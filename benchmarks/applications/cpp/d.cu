// Set D. Each kernel has a twin of the same name in ../src/d.rs.
#include "prelude.h"

// The four differences and the diffusion coefficient of each pixel, in speckle-reducing diffusion. Block 16x16.
KERNEL(256) srad(IN(float) image, OUT(float) coefficients, OUT(float) differences, int cols, int rows, float q0) {
  int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  if (x >= cols || y >= rows) return;
  int i = y * cols + x, size = rows * cols;
  float centre = image[i];
  float north = image[max(y - 1, 0) * cols + x] - centre;
  float south = image[min(y + 1, rows - 1) * cols + x] - centre;
  float west = image[y * cols + max(x - 1, 0)] - centre;
  float east = image[y * cols + min(x + 1, cols - 1)] - centre;
  float gradient = (north * north + south * south + west * west + east * east) / (centre * centre);
  float laplacian = (north + south + west + east) / centre;
  float below = 1.0f + 0.25f * laplacian;
  float q = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (below * below);
  float c = 1.0f / (1.0f + (q - q0) / (q0 * (1.0f + q0)));
  if (c < 0.0f) c = 0.0f;
  else if (c > 1.0f) c = 1.0f;
  coefficients[i] = c;
  differences[i] = north;
  differences[size + i] = south;
  differences[2 * size + i] = west;
  differences[3 * size + i] = east;
}

// The cheapest path to each column through `steps` more rows of a wall. A block loses a column at each end with each row.
KERNEL(256) pathfinder(IN(int) wall, IN(int) src, OUT(int) dst, int cols, int steps) {
  __shared__ int before[256];
  int t = threadIdx.x, block = blockIdx.x;
  int x = block * (256 - 2 * steps) - steps + t;
  bool inside = x >= 0 && x < cols;
  int left = x > 0 ? t - 1 : t, right = x < cols - 1 ? t + 1 : t;
  int cost = inside ? src[x] : 0;
  for (int i = 0; i < steps; i++) {
    before[t] = cost;
    __syncthreads();
    if (inside && t > i && t < 255 - i) cost = min(min(before[left], before[right]), cost) + wall[i * cols + x];
    __syncthreads();
  }
  if (inside && t >= steps && t < 256 - steps) dst[x] = cost;
}

struct alignas(16) Four { float v, x, y, z; };
struct Cube { int count, neighbours[27]; };

// The potential and the force on each of a cube's 100 particles, from the cubes around it. A position's v is its square.
KERNEL(128) lavamd(IN(Cube) cubes, IN(Four) positions, IN(float) charges, OUT(Four) forces, float alpha) {
  __shared__ Four others[100];
  __shared__ float other_charges[100];
  int t = threadIdx.x, home = blockIdx.x;
  float a2 = 2.0f * alpha * alpha;
  Four own = {0, 0, 0, 0}, force = {0, 0, 0, 0};
  if (t < 100) own = positions[home * 100 + t];
  for (int k = 0; k < cubes[home].count; k++) {
    int first = cubes[home].neighbours[k] * 100;
    if (t < 100) {
      others[t] = positions[first + t];
      other_charges[t] = charges[first + t];
    }
    __syncthreads();
    if (t < 100) {
      for (int j = 0; j < 100; j++) {
        Four other = others[j];
        float r2 = own.v + other.v - 2.0f * (own.x * other.x + own.y * other.y + own.z * other.z);
        float potential = other_charges[j] * expf(-a2 * r2);
        force.v += potential;
        force.x += 2.0f * potential * (own.x - other.x);
        force.y += 2.0f * potential * (own.y - other.y);
        force.z += 2.0f * potential * (own.z - other.z);
      }
    }
    __syncthreads();
  }
  if (t < 100) forces[home * 100 + t] = force;
}

// The lower triangle of alpha (A B^T + B A^T) + beta C, where A and B have n rows of m. Block 32x8.
KERNEL(256) syr2k(IN(float) a, IN(float) b, IN(float) c, OUT(float) out, int n, int m, float alpha, float beta) {
  int j = blockIdx.x * 32 + threadIdx.x, i = blockIdx.y * 8 + threadIdx.y;
  if (i >= n || j > i) return;
  float sum = 0;
  for (int k = 0; k < m; k++) sum += a[i * m + k] * b[j * m + k] + b[i * m + k] * a[j * m + k];
  out[i * n + j] = alpha * sum + beta * c[i * n + j];
}

// Lays out the patches of a convolution as columns, with a thread for each channel of each patch.
KERNEL(256) im2col(IN(float) image, OUT(float) columns, int channels, int height, int width, int size, int pad, int stride,
                   int out_height, int out_width) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= channels * out_height * out_width) return;
  int x = i % out_width, y = i / out_width % out_height, channel = i / out_width / out_height;
  int left = x * stride - pad, top = y * stride - pad;
  int to = (channel * size * size * out_height + y) * out_width + x;
  for (int dy = 0; dy < size; dy++) {
    for (int dx = 0; dx < size; dx++) {
      int u = left + dx, v = top + dy;
      columns[to] = u >= 0 && u < width && v >= 0 && v < height ? image[(channel * height + v) * width + u] : 0.0f;
      to += out_height * out_width;
    }
  }
}

constexpr unsigned WALL = 0xffffffff, FAR_FIELD = 0xfffffffe;

// `q` is the density, three momenta and the energy. `speed` is that of the fastest wave.
struct Gas { float q[5], velocity[3], pressure, speed; };

DEVICE float dot3(const float *a, const float *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

DEVICE Gas gas_of(const float *q) {
  Gas gas;
#pragma unroll
  for (int k = 0; k < 5; k++) gas.q[k] = q[k];
  float inverse = 1.0f / q[0];
#pragma unroll
  for (int k = 0; k < 3; k++) gas.velocity[k] = q[1 + k] * inverse;
  float square = dot3(gas.velocity, gas.velocity);
  gas.pressure = 0.4f * (q[4] - 0.5f * q[0] * square);
  gas.speed = sqrtf(square) + sqrtf(1.4f * gas.pressure * inverse);
  return gas;
}

DEVICE void flux_through(const Gas &gas, const float *normal, float *flux) {
  float across = dot3(gas.velocity, normal);
  flux[0] = gas.q[0] * across;
#pragma unroll
  for (int k = 0; k < 3; k++) flux[1 + k] = gas.q[1 + k] * across + gas.pressure * normal[k];
  flux[4] = (gas.q[4] + gas.pressure) * across;
}

// The Euler equations' Rusanov flux into each of n tetrahedra. Each array has a row of n for each component.
KERNEL(128) cfd_flux(IN(float) variables, IN(unsigned) neighbours, IN(float) normals, IN(float) far_field, OUT(float) fluxes,
                     int n) {
  int i = blockIdx.x * 128 + threadIdx.x;
  if (i >= n) return;
  float q[5], total[5] = {};
#pragma unroll
  for (int k = 0; k < 5; k++) q[k] = variables[k * n + i];
  Gas own = gas_of(q);
#pragma unroll
  for (int face = 0; face < 4; face++) {
    float normal[3];
#pragma unroll
    for (int k = 0; k < 3; k++) normal[k] = normals[(3 * face + k) * n + i];
    unsigned neighbour = neighbours[face * n + i];
    if (neighbour == WALL) {
#pragma unroll
      for (int k = 0; k < 3; k++) total[1 + k] -= own.pressure * normal[k];
      continue;
    }
    if (neighbour == FAR_FIELD) {
#pragma unroll
      for (int k = 0; k < 5; k++) q[k] = far_field[k];
    } else {
#pragma unroll
      for (int k = 0; k < 5; k++) q[k] = variables[k * n + (int)neighbour];
    }
    Gas other = gas_of(q);
    float damping = sqrtf(dot3(normal, normal)) * fmaxf(own.speed, other.speed), ours[5], theirs[5];
    flux_through(own, normal, ours);
    flux_through(other, normal, theirs);
#pragma unroll
    for (int k = 0; k < 5; k++) total[k] -= 0.5f * (ours[k] + theirs[k] - damping * (other.q[k] - own.q[k]));
  }
#pragma unroll
  for (int k = 0; k < 5; k++) fluxes[k * n + i] = total[k];
}

// The cosine transform of each 8x8 pixels, by rows and then by columns. Block 32x8, and `basis` has a row for each frequency.
KERNEL(256) dct8x8(IN(float) image, IN(float) basis, OUT(float) out, int width) {
  __shared__ float pixels[8][32], halfway[8][32];
  int tx = threadIdx.x, ty = threadIdx.y;
  int x = blockIdx.x * 32 + tx, y = blockIdx.y * 8 + ty;
  pixels[ty][tx] = image[y * width + x];
  __syncthreads();
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 8; k++) sum += basis[tx % 8 * 8 + k] * pixels[ty][tx / 8 * 8 + k];
  halfway[ty][tx] = sum;
  __syncthreads();
  sum = 0;
#pragma unroll
  for (int k = 0; k < 8; k++) sum += basis[ty * 8 + k] * halfway[k][tx];
  out[y * width + x] = sum;
}

// The weighted sum of the table's rows that each bag names, with a block for each bag.
KERNEL(128) embedding_bag(IN(float) table, IN(int) offsets, IN(int) indices, IN(float) weights, OUT(float) out, int width) {
  int bag = blockIdx.x, start = offsets[bag], end = offsets[bag + 1];
  for (int d = threadIdx.x; d < width; d += 128) {
    float sum = 0;
    for (int j = start; j < end; j++) sum += weights[j] * table[indices[j] * width + d];
    out[bag * width + d] = sum;
  }
}

// The CRC-32 of each of n packets of whole words, a byte at a time, with a table that each block works out.
KERNEL(256) packet_crc(IN(unsigned) words, IN(int) offsets, OUT(unsigned) sums, int n) {
  __shared__ unsigned table[256];
  unsigned entry = threadIdx.x;
#pragma unroll
  for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? (entry >> 1) ^ 0xedb88320 : entry >> 1;
  table[threadIdx.x] = entry;
  __syncthreads();
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  unsigned crc = 0xffffffff;
  for (int j = offsets[i], end = offsets[i + 1]; j < end; j++) {
    unsigned word = words[j];
#pragma unroll
    for (int k = 0; k < 4; k++) crc = table[(crc ^ (word >> (8 * k))) & 0xff] ^ (crc >> 8);
  }
  sums[i] = ~crc;
}

// Each block counts the angles between its 256 galaxies and `span` random points, in 32 bins between falling cosines.
KERNEL(256) tpacf(IN(float4) galaxies, IN(float4) randoms, IN(float) edges, OUT(unsigned) counts, int n, int span, int edge_count) {
  __shared__ unsigned bins[32];
  int t = threadIdx.x, i = blockIdx.x * 256 + t, first = blockIdx.y * span;
  if (t < 32) bins[t] = 0;
  __syncthreads();
  if (i < n) {
    float4 own = galaxies[i];
    for (int j = first; j < first + span; j++) {
      float4 other = randoms[j];
      float cosine = own.x * other.x + own.y * other.y + own.z * other.z;
      int low = 0, high = edge_count;
      while (low < high) {
        int middle = (low + high) / 2;
        if (edges[middle] > cosine) low = middle + 1;
        else high = middle;
      }
      atomicAdd(&bins[low], 1u);
    }
  }
  __syncthreads();
  if (t < 32) counts[(blockIdx.y * ((n + 255) / 256) + blockIdx.x) * 32 + t] = bins[t];
}
