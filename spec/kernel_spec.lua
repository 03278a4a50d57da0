local gb = require "gibbous"
local h = require "spec.support.helpers"

local SOURCE = [[
extern "C" __global__ void scale(float *x, float factor, int64_t n) {
  int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= factor;
}]]

local function scale(args)
  return gb.kernel { name = "scale", source = SOURCE, args = args or { "float32*", "float32", "int64" } }
end

-- Each leaves 0 + 1 + ... + 31 in out[0], from one warp. The toolkit's headers declare int64_t too.
local WITH_HEADERS = {
  ["cooperative_groups.h"] = [[
    #include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    __global__ void total(int64_t *out) {
      auto warp = cg::tiled_partition<32>(cg::this_thread_block());
      *out = cg::reduce(warp, (int)warp.thread_rank(), cg::plus<int>());
    }]],
  ["curand_kernel.h"] = [[
    #include <curand_kernel.h>
    __global__ void total(int64_t *out) {
      curandStatePhilox4_32_10_t state;
      curand_init(1, threadIdx.x, 0, &state);
      if (curand_uniform(&state) > 0) atomicAdd((unsigned long long *)out, threadIdx.x);
    }]],
  ["cub/block/block_reduce.cuh"] = [[
    #include <cub/block/block_reduce.cuh>
    __global__ void total(int64_t *out) {
      __shared__ cub::BlockReduce<int64_t, 32>::TempStorage scratch;
      int64_t sum = cub::BlockReduce<int64_t, 32>(scratch).Sum(threadIdx.x);
      if (threadIdx.x == 0) *out = sum;
    }]],
}

-- Whether the toolkit that was built with has this header, in a form that NVRTC takes.
local function with_header(header)
  local home, release = h.read(h.build .. "/gen/toolkit"):match "^(%S+) (%S+)"
  if header:find "^cub/" then
    local major, minor = release:match "(%d+)%.(%d+)"
    return h.with(100 * major + minor >= 1206, "CUDA 12.6 or later", header)
  end
  local found = h.shell(("ls %s/include %s/targets/*/include"):format(home, home)):find(header, 1, true)
  return header ~= "curand_kernel.h" or h.with(found, "cuRAND's headers", header)
end

local ONE_BLOCK = { grid = 1, block = 32 }

describe("gb.kernel", function()
  it("checks its description", function()
    h.fails("name must be the C name", gb.kernel, { name = 'a"); evil', source = "", args = {} })
    h.fails("args[2] must be float32, float64", scale, { "float32*", "float" })
    h.fails("source must be a string", gb.kernel, { name = "a", args = {} })
  end)

  it("checks every argument before the launch", function()
    local k, x = scale(), gb.ones(4, 2)
    h.fails("gb.kernel scale: takes 3 arguments after the launch options, got 2", k, ONE_BLOCK, x, 2)
    h.fails("argument 1 must be a tensor of float32, got 1", k, ONE_BLOCK, 1, 2, 8)
    h.fails("argument 1 must be a tensor of float32, got a float64 tensor", k, ONE_BLOCK, x:to "float64", 2, 8)
    h.fails("argument 1 must be contiguous", k, ONE_BLOCK, x:t(), 2, 8)
    h.fails(
      "argument 2 must be a Lua value of type float32 (use :item()",
      k,
      ONE_BLOCK,
      x,
      x:sum { keepdims = true },
      8
    )
    h.fails("argument 3 must be a whole number, got 1.5", k, ONE_BLOCK, x, 2, 1.5)
    h.fails("block must be in 1..1024, got 2000", k, { grid = 1, block = 2000 }, x, 2, 8)
    h.fails("grid must be a number or a list of up to 3, got nil", k, { block = 1 }, x, 2, 8)
    h.fails(gb.device_count() > 0 and ':to("cuda")' or "needs a GPU", k, ONE_BLOCK, x:to "cpu", 2, 8)
  end)

  if h.with_toolkit "compiles the source" then
    it("reports a compile error with its line", function()
      h.fails(
        'scale(3): error: identifier "fator" is undefined',
        gb.kernel,
        { name = "scale", source = SOURCE:gsub("= factor", "= fator"), args = {} }
      )
    end)

    for header, source in pairs(WITH_HEADERS) do
      if with_header(header) then
        it("takes a source that includes " .. header, function()
          local total = gb.kernel { name = "total", source = source, args = { "int64*" } }
          h.fails("args[1] is int32*", gb.kernel, { name = "total", source = source, args = { "int32*" } })
          if h.gpu then
            local out = gb.zeros(1, { dtype = "int64", device = h.gpu })
            total(ONE_BLOCK, out)
            assert.equal(496, out:item())
          end
        end)
      end
    end

    it("takes a source that declares int64_t as Linux does", function()
      local source = "typedef long int64_t; __global__ void k(int64_t *x) { long *same = x; }"
      assert.is_function(gb.kernel { name = "k", source = source, args = { "int64*" } })
    end)

    it("refuses args that the function does not have", function()
      h.fails("args[3] is int32, and parameter 3 has another type", scale, { "float32*", "float32", "int32" })
      h.fails("args[1] is float64*", scale, { "float64*", "float32", "int64" })
      h.fails("args lists 2 parameters", scale, { "float32*", "float32" })
    end)
  end
end)

if h.with_gpu "a kernel of the user's" then
  describe("a kernel of the user's", function()
    before_each(function()
      gb.set_device(h.gpu)
    end)

    it("runs with every type, dimension and shared memory #kernels", function()
      local k = gb.kernel {
        name = "describe",
        source = [[
          __global__ void describe(double *__restrict__ out, const int4 *v, bool b,
                                   uint8_t u, int i, long long l, double d) {
            extern __shared__ double shared[];
            if (blockIdx.y + threadIdx.y + threadIdx.z > 0) return;
            shared[8000] = v->w;
            double values[] = {shared[8000], 1.0 * b, 1.0 * u, 1.0 * i, 1.0 * l, d,
                               1.0 * gridDim.y, 1.0 * blockDim.z};
            for (int j = 0; j < 8; j++) out[j] = values[j];
          }]],
        args = { "float64*", "int32*", "bool", "uint8", "int32", "int64", "float64" },
      }
      local out, v, launch =
        gb.zeros(8, h.F64),
        gb.range(1, 4, { dtype = "int32" }),
        { grid = { 1, 3 }, block = { 1, 2, 5 }, shared = 65536 }
      k(launch, out, v, true, 200, -7, 1 << 40, 0.1)
      h.close({ 4, 1, 200, -7, 2 ^ 40, 0.1, 3, 5 }, out)
      h.fails("argument 4 must be in the range of uint8", k, launch, out, v, true, 300, 0, 0, 0)
      h.fails("use less", k, { grid = 1, block = 1, shared = 1 << 20 }, out, v, true, 0, 0, 0, 0)
    end)

    it("keeps its place in gb.fuse and gb.scan, and outlives a shutdown", function()
      local k, total = scale(), gb.zeros(2)
      h.close(
        { 7, 7 },
        gb.fuse(function()
          local x = gb.ones(2) + 1
          k(ONE_BLOCK, x, 3, 2)
          return x + 1
        end)()
      )
      local rows = gb.ones(100, 2)
      gb.scan(function(row)
        k(ONE_BLOCK, row, 2, 2)
        total:add_(row)
      end, rows)
      h.close({ 200, 200, 400 }, { total, rows:sum() })
      gb.shutdown()
      local x = gb.ones(1)
      k(ONE_BLOCK, x, 5, 1)
      assert.equal(5, x:item())
    end)
  end)
end
