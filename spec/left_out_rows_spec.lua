-- A result does not depend on the rows that it leaves out.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local F64, NAN = h.F64, h.NAN
local PAIRWISE, SPEARMAN = { nan = "pairwise" }, { nan = "pairwise", method = "spearman" }

local function shared_values(rows, i, j)
  local x, y = {}, {}
  for _, row in ipairs(rows) do
    if row[i] == row[i] and row[j] == row[j] then
      x[#x + 1], y[#y + 1] = row[i], row[j]
    end
  end
  return x, y
end

local function covariance(x, y)
  local mean_x, mean_y, sum = 0, 0, 0
  for k = 1, #x do
    mean_x, mean_y = mean_x + (x[k] - x[1]) / #x, mean_y + (y[k] - y[1]) / #x
  end
  for k = 1, #x do
    sum = sum + (x[k] - x[1] - mean_x) * (y[k] - y[1] - mean_y)
  end
  return #x < 2 and NAN or sum / (#x - 1)
end

local function pearson(x, y)
  return covariance(x, y) / math.sqrt(covariance(x, x)) / math.sqrt(covariance(y, y))
end

local function ranks(x)
  return h.list(#x, function(k)
    local rank = 0.5
    for _, other in ipairs(x) do
      rank = rank + (other < x[k] and 1 or other == x[k] and 0.5 or 0)
    end
    return rank
  end)
end

local function spearman(x, y)
  return pearson(ranks(x), ranks(y))
end

local function by_pairs(rows, statistic)
  return h.matrix(#rows[1], #rows[1], function(i, j)
    return statistic(shared_values(rows, i, j))
  end)
end

local function gappy_rows(count, columns, share)
  return h.matrix(count, columns, function()
    return math.random() < share and NAN or math.random(-20, 20) / 10
  end)
end

h.each_device("pairwise statistics", function(device)
  it("ignore a huge value whose partner is missing", function()
    for _, huge in ipairs { 1e9, -1e9, 1e17, -1e200, math.huge, -math.huge } do
      local X = gb.tensor({ { 1, 1 }, { 2, 2 }, { 3, 4 }, { huge, NAN } }, F64)
      h.close(math.sqrt(27 / 28), gb.corrcoef(X, PAIRWISE)[1][2], 1e-14)
      h.close(1.5, gb.cov(X, PAIRWISE)[2][1], 1e-14)
      h.close(1.5, gb.cov(X[{ {}, 2 }], X[{ {}, 1 }], PAIRWISE), 1e-14)
    end
  end)

  it("equal those of the shared rows, whatever the others hold", function()
    for trial = 1, 20 do
      local rows = gappy_rows(25, 4, trial % 4 / 5)
      for column = 1, 4 do
        local lone = { NAN, NAN, NAN, NAN }
        lone[column] = (-1) ^ trial * 10.0 ^ math.random(0, 30)
        table.insert(rows, math.random(#rows), lone)
      end
      local X = gb.tensor(rows, F64)
      h.close(by_pairs(rows, covariance), gb.cov(X, PAIRWISE), 1e-11)
      h.close(by_pairs(rows, pearson), gb.corrcoef(X, PAIRWISE), 1e-11)
    end
  end)

  it("give NaN for a column that is constant in the shared rows", function()
    local X = gb.tensor({ { 0.1, 1 }, { 0.1, 2 }, { 0.1, 4 }, { 7, NAN } }, F64)
    h.close(NAN, gb.corrcoef(X, PAIRWISE)[1][2])
    h.close(0, gb.cov(X, PAIRWISE)[1][2])
  end)

  describe("of a streamed file", function()
    local path = h.temporary_folder()

    it("ignore those values too", function()
      local rows = gappy_rows(30000, 2, 0.1)
      rows[7], rows[20000] = { 1e15, NAN }, { NAN, -1e12 }
      gb.save(path "rows.npy", gb.tensor(rows, F64))
      local X, limit = gb.load(path "rows.npy", { mmap = true }), gb.memory_limit(device)
      collectgarbage()
      gb.set_memory_limit(1 << 20, device)
      finally(function()
        gb.set_memory_limit(limit, device)
      end)
      h.close(by_pairs(rows, pearson), gb.corrcoef(X, { nan = "pairwise", device = device }), 1e-11)
    end)
  end)
end)

h.each_device("pairwise Spearman", function()
  it("ranks each pair by the rows that it shares", function()
    for trial = 1, 12 do
      local rows = gappy_rows(15, 6, trial % 4 / 20)
      rows[trial] = gappy_rows(1, 6, 1)[1]
      local X, expected = gb.tensor(rows, F64), gb.tensor(by_pairs(rows, spearman), F64)
      h.close(expected, gb.corrcoef(X, SPEARMAN), 1e-13)
      h.close(expected[{ { 1, 2 } }], gb.corrcoef(X[{ {}, { 1, 2 } }], X, SPEARMAN), 1e-13)
      h.close(expected[{ {}, 6 }], gb.corrcoef(X, X[{ {}, 6 }], SPEARMAN), 1e-13)
    end
    h.close({ NAN, NAN, NAN, NAN }, gb.corrcoef(gb.full({ 3, 2 }, NAN), SPEARMAN))
  end)

  it("runs no more kernels for more complete columns", function()
    local function kernels(columns, with_one)
      local X = gb.randn(20, columns)
      X[3][2], X[5] = NAN, NAN
      return (h.counted(gb.corrcoef, X, with_one and X[{ {}, 2 }] or nil, SPEARMAN))
    end
    assert.is_true(kernels(200) <= kernels(20) + 5)
    assert.is_true(kernels(200, true) <= kernels(20, true) + 5)
  end)
end)

h.each_device("functions that skip NaN", function()
  it("give the same with more of it", function()
    local X = gb.randn(20, 3, F64) + 1e6
    local more = gb.cat { gb.full({ 2, 3 }, NAN, F64), X }
    h.close(gb.stats.standardize(X), gb.stats.standardize(more)[{ { 3, -1 } }], 1e-12)
    for _, name in ipairs { "mean", "std", "min", "median", "q75" } do
      h.close(gb.stats.describe(X)[name], gb.stats.describe(more)[name], 1e-12)
    end
  end)
end)
