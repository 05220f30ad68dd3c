// The twins of ../src/spellings.rs, with `int` indices as HIP programmers write them.
#include "prelude.h"

#define XYZ int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 2 + threadIdx.y, z = blockIdx.z * 2 + threadIdx.z;

__device__ constexpr int C[19][3] = {{0,0,0},{1,0,0},{-1,0,0},{0,1,0},{0,-1,0},{0,0,1},{0,0,-1},{1,1,0},{-1,-1,0},{1,-1,0},{-1,1,0},{1,0,1},{-1,0,-1},{1,0,-1},{-1,0,1},{0,1,1},{0,-1,-1},{0,1,-1},{0,-1,1}};
DEVICE double w(int q) { return q == 0 ? 1.0 / 3 : q < 7 ? 1.0 / 18 : 1.0 / 36; }
DEVICE int opp(int q) { return q == 0 ? 0 : q % 2 ? q + 1 : q - 1; }
DEVICE int wrap(int a, int c, int n) { return c == 1 ? (a == 0 ? n - 1 : a - 1) : c == -1 ? (a + 1 == n ? 0 : a + 1) : a; }

KERNEL(64) lbm(int nx, int ny, int nz, float omega, float lid, IN(unsigned char) flags, IN(float) src, OUT(float) dst) {
  XYZ if (x >= nx || y >= ny || z >= nz) return;
  int n = nx * ny * nz, i = (z * ny + y) * nx + x;
  if (flags[i]) return;
  float f[19], rho = 0, u[3] = {};
#pragma unroll
  for (int q = 0; q < 19; q++) {
    int j = (wrap(z, C[q][2], nz) * ny + wrap(y, C[q][1], ny)) * nx + wrap(x, C[q][0], nx);
    int flag = flags[j];
    f[q] = flag == 0 ? src[q * n + j] : flag == 2 ? src[opp(q) * n + i] + float(6.0 * w(q) * C[q][0]) * lid : src[opp(q) * n + i];
  }
#pragma unroll
  for (int q = 0; q < 19; q++) { rho += f[q]; for (int a = 0; a < 3; a++) u[a] += float(C[q][a]) * f[q]; }
  for (int a = 0; a < 3; a++) u[a] /= rho;
  float uu = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
#pragma unroll
  for (int q = 0; q < 19; q++) {
    float cu = float(C[q][0]) * u[0] + float(C[q][1]) * u[1] + float(C[q][2]) * u[2];
    float eq = float(w(q)) * rho * (1.f + 3.f * cu + 4.5f * cu * cu - 1.5f * uu);
    dst[q * n + i] = f[q] + omega * (eq - f[q]);
  }
}

KERNEL(64) lbm_ghost(int nx, int ny, int nz, float omega, float lid, IN(unsigned char) flags, IN(float) src, OUT(float) dst) {
  XYZ if (x < 1 || y < 1 || z < 1 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
  int n = nx * ny * nz, i = (z * ny + y) * nx + x;
  if (flags[i]) return;
  float f[19], rho = 0, u[3] = {};
#pragma unroll
  for (int q = 0; q < 19; q++) {
    int j = ((z - C[q][2]) * ny + y - C[q][1]) * nx + x - C[q][0];
    int flag = flags[j];
    f[q] = flag == 0 ? src[q * n + j] : flag == 2 ? src[opp(q) * n + i] + float(6.0 * w(q) * C[q][0]) * lid : src[opp(q) * n + i];
  }
#pragma unroll
  for (int q = 0; q < 19; q++) { rho += f[q]; for (int a = 0; a < 3; a++) u[a] += float(C[q][a]) * f[q]; }
  for (int a = 0; a < 3; a++) u[a] /= rho;
  float uu = u[0] * u[0] + u[1] * u[1] + u[2] * u[2];
#pragma unroll
  for (int q = 0; q < 19; q++) {
    float cu = float(C[q][0]) * u[0] + float(C[q][1]) * u[1] + float(C[q][2]) * u[2];
    float eq = float(w(q)) * rho * (1.f + 3.f * cu + 4.5f * cu * cu - 1.5f * uu);
    dst[q * n + i] = f[q] + omega * (eq - f[q]);
  }
}

KERNEL(64) jacobi(int nx, int ny, int nz, IN(float) u, OUT(float) out) {
  XYZ if (x >= 1 && y >= 1 && z >= 1 && x < nx - 1 && y < ny - 1 && z < nz - 1) {
    int i = (z * ny + y) * nx + x;
    out[i] = (u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny]) / 6.f;
  }
}

KERNEL(64) modulo(int nx, int ny, int nz, IN(float) u, OUT(float) out) {
  XYZ if (x < nx && y < ny && z < nz) {
    auto at = [&](int x, int y, int z) { return u[(z % nz * ny + y % ny) * nx + x % nx]; };
    out[(z * ny + y) * nx + x] = (at(x + 1, y, z) + at(x + nx - 1, y, z) + at(x, y + 1, z) + at(x, y + ny - 1, z) + at(x, y, z + 1) + at(x, y, z + nz - 1)) / 6.f;
  }
}

KERNEL(64) selected(int nx, int ny, int nz, IN(float) u, OUT(float) out) {
  XYZ if (x < nx && y < ny && z < nz) {
    auto at = [&](int x, int y, int z) { return u[(z * ny + y) * nx + x]; };
    out[(z * ny + y) * nx + x] = (at(wrap(x, -1, nx), y, z) + at(wrap(x, 1, nx), y, z) + at(x, wrap(y, -1, ny), z) + at(x, wrap(y, 1, ny), z) + at(x, y, wrap(z, -1, nz)) + at(x, y, wrap(z, 1, nz))) / 6.f;
  }
}

KERNEL(64) clamped(int nx, int ny, int nz, IN(float) u, OUT(float) out) {
  XYZ if (x < nx && y < ny && z < nz) {
    auto at = [&](int x, int y, int z) { return u[(z * ny + y) * nx + x]; };
    out[(z * ny + y) * nx + x] = (at(min(x + 1, nx - 1), y, z) + at(max(x - 1, 0), y, z) + at(x, min(y + 1, ny - 1), z) + at(x, max(y - 1, 0), z) + at(x, y, min(z + 1, nz - 1)) + at(x, y, max(z - 1, 0))) / 6.f;
  }
}
