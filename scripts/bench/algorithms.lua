-- Correlation, neighbours and maps.
local gb = require "gibbous"
local measure = require "measure"

local SHRINK = measure.on_gpu and 1 or 10 -- of points, and of queries
local CHECKED = measure.on_gpu and 200 or 20 -- queries

---@type bench.Row[]
local rows = {}

for key, n in pairs { pearson_small = 512000, pearson = 1 << (measure.on_gpu and 28 or 24) } do
  table.insert(rows, n < 1e6 and 1 or #rows + 1, {
    key = key,
    name = "Pearson to a number, n = " .. n,
    bytes = n > 1e6 and 8 * n or nil,
    run = function()
      local x = gb.randn(n)
      local y = x:add_normal(2)
      local seconds, r = measure.time(function()
        return gb.pearson(x, y)
      end, n < 1e6 and 200 or 2)
      local dx, dy = x:to "float64" - x:mean(), y:to "float64" - y:mean()
      return seconds, measure.near(dx:dot(dy) / math.sqrt(dx:dot(dx) * dy:dot(dy)), r, 1e-12)
    end,
  })
end

---Whether a spread of the queries has exactly the neighbours that float64 differences give.
---@param X gibbous.Tensor
---@param Q gibbous.Tensor
---@param found gibbous.Tensor
---@return boolean
local function has_recall_1(X, Q, found)
  local wide = X:to "float64"
  for i = #Q, 1, -math.max(1, #Q // CHECKED) do
    local _, expected = wide:dist(Q[i], 2):topk(found:size(2), { largest = false })
    if not expected:equal(found[i]) then
      return false
    end
  end
  return true
end

for _, case in ipairs {
  { key = "knn", n = 1000000, d = 128, k = 10, ratio = 8 },
  { key = "knn_100", n = 1000000, d = 128, k = 100 },
  { key = "knn_shifted", n = 1000000, d = 128, k = 10, shift = 1000 },
  { key = "knn_wide", n = 60000, d = 784, k = 10 },
} do
  local n, m = case.n // SHRINK, 10000 // SHRINK
  rows[#rows + 1] = {
    key = case.key,
    name = ("kNN %d x %d, %d queries, k = %d%s"):format(n, case.d, m, case.k, case.shift and " +1000" or ""),
    ratio = case.ratio,
    run = function()
      local X, Q = gb.randn(n, case.d):add_(case.shift or 0), gb.randn(m, case.d):add_(case.shift or 0)
      local model <close> = gb.knn.new({ k = case.k }):fit(X)
      local seconds, found = measure.time(function()
        return (select(2, model:kneighbors(Q)))
      end)
      return seconds, has_recall_1(X, Q, found)
    end,
  }
end

rows[#rows + 1] = {
  key = "som_batch",
  name = ("batch SOM epoch, %d x 128, 64 x 64"):format(1000000 // SHRINK ^ 2),
  run = function()
    local X, map =
      gb.rand(1000000 // SHRINK ^ 2, 128), gb.som.new { rows = 64, cols = 64, dim = 128, seed = 1 }
    local start = map.weights:clone()
    local seconds = measure.time(function()
      map.weights:copy_(start)
      return map:batch_step(X, { sigma = 5 })
    end)
    local moved = map.weights[1]:clone()
    map.weights:copy_(start)
    local pulls = ((map.grid - 1):sum_squares(2) / -50):exp()[map:winners(X)]
    return seconds, gb.allclose(moved, pulls:matmul(X) / pulls:sum())
  end,
}

for _, size in ipairs { { 32, 16 }, { 32, 784 }, { 128, 128 } } do
  local side, dim = size[1], size[2]
  rows[#rows + 1] = {
    key = ("som_online_%d_%d"):format(side, dim),
    name = ("online SOM step, %d x %d x %d"):format(side, side, dim),
    run = function()
      local X, step = gb.rand(20000 // SHRINK ^ 2, dim), { rate = 0.1, sigma = side / 4 }
      local map = gb.som.new { rows = side, cols = side, dim = dim, seed = 1 }
      local twin = gb.som.new { rows = side, cols = side, dim = dim, seed = 1 }
      map:online_steps(X[{ { 1, 50 } }], step)
      for t = 1, 50 do
        twin:update(X[t], (twin:best_match(X[t])), step)
      end
      local right = gb.allclose(map.weights, twin.weights)
      return measure.time(function()
        return map:online_steps(X, step)
      end) / #X, right
    end,
  }
end

return rows
