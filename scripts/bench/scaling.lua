-- One pass over a mapped file of ten times the memory limit, and of a half of that file.
local gb = require "gibbous"
local measure = require "measure"

local ROWS, COLUMNS = measure.on_gpu and 1 << 24 or 1 << 20, 128
local LIMIT, THERE = 4 * ROWS * COLUMNS // 10, { device = gb.device() }

---@type gibbous.Tensor?
local mapped

---@return gibbous.Tensor
local function file()
  if not mapped then
    local stem = os.tmpname()
    gb.save(stem .. ".npy", gb.randn(ROWS, COLUMNS))
    mapped = gb.load(stem .. ".npy", { mmap = true })
    os.remove(stem)
    os.remove(stem .. ".npy")
  end
  return mapped
end

-- Each takes the rows, and returns a function that makes one pass over them.
---@type table<string, fun(X: gibbous.Tensor): fun(): gibbous.Tensor>
local PASSES = {
  cov = function(X)
    return function()
      return gb.cov(X, THERE)
    end
  end,
  knn = function(X)
    local model, Q = gb.knn.new({ k = 10, device = THERE.device }):fit(X), X[{ { 1, 100 } }]:to(THERE) + 0.5
    return function()
      return (select(2, model:kneighbors(Q)))
    end
  end,
  som = function(X)
    local side = measure.on_gpu and 20 or 4
    return function()
      return gb.som.new({ rows = side, cols = side, dim = COLUMNS, seed = 1 }):batch_step(X).weights
    end
  end,
}

---@type bench.Row[]
local rows = {}
for _, case in ipairs { { "cov", 2 }, { "cov", 1 }, { "knn", 1 }, { "som", 1 } } do
  local name, n = case[1], ROWS // case[2]
  rows[#rows + 1] = {
    key = ("stream_%s_%d"):format(name, n),
    name = ("streamed %s, %d MiB under a limit of %d"):format(name, 4 * n * COLUMNS >> 20, LIMIT >> 20),
    ratio = 0.7,
    run = function()
      local X = file()[{ { 1, n } }]
      local expected = PASSES[name](X:to(THERE))():to "cpu"
      gb.set_memory_limit(LIMIT)
      gb.reset_peak()
      local pass, samples, found = PASSES[name](X), {}, nil
      ---@cast found gibbous.Tensor
      for i = 1, 4 do
        samples[i] = gb.time(function()
          found = pass():to "cpu"
        end)
      end
      local seconds, peak = measure.median { table.unpack(samples, 2) }, gb.counters().bytes_peak
      gb.set_memory_limit(nil)
      return seconds,
        gb.allclose(found, expected, { rtol = name == "knn" and 0 or 1e-5, atol = 1e-6 }),
        ("%.1f GB/s, peak %d MiB"):format(4 * X:numel() / seconds / 1e9, peak >> 20)
    end,
  }
end

return rows
