-- The limits on memory.
local gb = require "gibbous"
local measure = require "measure"

local MIB = 1 << 20

---@param f function
---@return number mebibytes at the peak, above those in use before
local function peak_of(f)
  gb.empty_cache()
  gb.reset_peak()
  local before = gb.counters().bytes_in_use
  f()
  return (gb.counters().bytes_peak - before) / MIB
end

local WEIGHTS = (measure.on_gpu and 1024 or 64) * MIB

---@type bench.Row[]
return {
  {
    key = "memory_loop",
    name = ("peak of w = w + 0.1 * x, %d MiB live"):format(2 * WEIGHTS // MIB),
    unit = "MiB",
    target = 4 * 2 * WEIGHTS / MIB + 256,
    run = function()
      local last = 0
      return peak_of(function()
        local w, x = gb.zeros(WEIGHTS // 4), gb.ones(WEIGHTS // 4)
        for _ = 1, 100 do
          w = w + 0.1 * x
        end
        last = w[-1]
      end),
        measure.near(10, last, 1e-5)
    end,
  },
  {
    key = "memory_many", -- weights that live through two collections are the pacing's hardest case
    name = ("the same with 32 weights, %d MiB live"):format(33 * WEIGHTS // 32 // MIB),
    unit = "MiB",
    target = 4 * 33 * WEIGHTS / 32 / MIB + 256,
    run = function()
      local weights = {}
      return peak_of(function()
        local x = gb.ones(WEIGHTS // 128)
        for i = 0, 100 * 32 - 1 do
          weights[i % 32] = (weights[i % 32] or 0) + 0.1 * x
        end
      end),
        measure.near(10, weights[31][-1], 1e-5)
    end,
  },
  {
    key = "memory_knn",
    name = "kNN scratch, 2M x 10, many queries",
    unit = "MiB",
    target = 2048,
    run = function()
      local X = gb.randn(2000000, 10)
      local Q, nearest = X[{ { 1, measure.on_gpu and 100000 or 500 } }], 1
      local model <close> = gb.knn.new({ k = 10 }):fit(X)
      return peak_of(function()
        nearest = model:kneighbors(Q)[{ {}, 1 }]:max()
      end), nearest == 0
    end,
  },
  {
    key = "memory_som",
    name = "batch SOM scratch, 200 x 200 units",
    unit = "MiB",
    target = 2048,
    run = function()
      local X = gb.rand(measure.on_gpu and 5000000 or 10000, 8)
      local map = gb.som.new { rows = measure.on_gpu and 200 or 40, cols = 200, dim = 8, seed = 1 }
      return peak_of(function()
        map:batch_step(X, { sigma = 100 })
      end),
        gb.allclose(map.weights, 0.5, { atol = 0.05 })
    end,
  },
  {
    key = "memory_tenfold",
    name = "time of the demo's work on ten times the rows",
    unit = "%",
    target = 1100,
    run = function()
      local seconds, right = {}, true
      for i, count in ipairs(measure.on_gpu and { 60000, 600000 } or { 6000, 60000 }) do
        local images, labels = gb.randint(0, 255, { count, 784 }, { dtype = "uint8" }), gb.randint(0, 9, count)
        local asked = { { 1, measure.on_gpu and 10000 or 1000 } }
        local predicted
        seconds[i], predicted = measure.time(function()
          gb.som.new({ rows = 20, cols = 20, dim = 784, seed = 1 }):train(images / 255, { epochs = 2 })
          return gb.knn.new({ k = 1 }):fit(images, labels):predict(images[asked])
        end)
        right = right and predicted:equal(labels[asked])
      end
      return 100 * seconds[2] / seconds[1], right
    end,
  },
  {
    key = "memory_small",
    name = "process after 10M small CPU operations",
    unit = "MB",
    target = 200,
    run = function()
      local process <close> = measure.spawn(
        [[
        local x, one = gb.zeros(16), gb.ones(16)
        for _ = 1, 1e7 do x = x + one end
        print(x[1], io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)")]],
        "cpu"
      )
      local total, kibibytes = process:read("n", "n")
      return kibibytes * 1024 / 1e6, total == 1e7
    end,
  },
}
