-- Statistics do not depend on a column's units or origin.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local F64, NAN = h.F64, h.NAN

-- Centred columns that are uncorrelated and have a sample variance of 1, by Gram and Schmidt's method.
local function white(rows, columns)
  local done = { gb.ones(rows, F64) }
  for j = 1, columns do
    local column = gb.randn(rows, F64)
    for _ = 1, 2 do
      for _, earlier in ipairs(done) do
        column = column - earlier * (column:dot(earlier) / earlier:dot(earlier))
      end
    end
    done[j + 1] = column / column:std { ddof = 1 }
  end
  return gb.stack({ table.unpack(done, 2) }, 2)
end

h.each_device("gb.stats.pca", function()
  it("finds small variances beside a huge one", function()
    for _, dtype in ipairs { "float32", "float64" } do
      local X = gb.randn(4000, 4, { dtype = dtype }) * gb.tensor { 1, 1e9, 1, 0.1 }
      h.close({ 1e18, 1, 1, 0.01 }, gb.stats.pca(X).variance, 0.1, 0) -- a sample's variance is good to about 2%
    end
  end)

  it("finds every variance of correlated columns in any units", function()
    for _, d in ipairs { 3, 5, 8 } do
      -- Column j is the sum of the first j white ones. With sizes far apart, it adds an axis with its own variance.
      local sizes = gb.tensor(10.0, F64) ^ gb.range(6 * d - 6, 0, -6)
      local X = (white(60, d):cumsum(2) * sizes):index_select(gb.randperm(d), 2)
      local pca = gb.stats.pca(X)
      h.close(sizes:square(), pca.variance, 1e-7, 0)
      h.close(gb.eye(d), pca.components:matmul(pca.components:t()), 1e-10)
      h.close(gb.eye(d), gb.corrcoef(pca.scores), 1e-7)
      h.close(pca.variance[{ { 1, 2 } }], gb.stats.pca(X, 2).variance, 1e-12, 0)
    end
  end)

  it("does so with fewer rows than columns", function()
    local X = gb.cat({ white(5, 3) * gb.tensor({ 1, 1e14, 0.1 }, F64), gb.full({ 5, 4 }, 0.1, F64) }, 2)
    h.close({ 1e28, 1, 0.01, 0, 0 }, gb.stats.pca(X).variance, 1e-9, 1e-9)
  end)

  it("gives constant and repeated columns no variance", function()
    local x = white(30, 1)
    local pca = gb.stats.pca(gb.cat({ x, x, gb.full({ 30, 1 }, 0.1, F64), x }, 2))
    h.close({ 3, 0, 0, 0 }, pca.variance, 1e-14)
    h.close(gb.eye(4), pca.components:matmul(pca.components:t()), 1e-12)
    for _, n in ipairs { 8, 40 } do
      local flat = gb.stats.pca(gb.randn(n, 3, F64):matmul(gb.randn(3, 12, F64)))
      h.close(gb.eye(#flat.components), flat.components:matmul(flat.components:t()), 1e-10)
      assert.is_true(flat.variance[4] < 1e-20)
    end
    h.close({ 0, 0, 0 }, gb.stats.pca(gb.full({ 3, 7 }, 0.1, F64)).variance)
  end)

  it("refuses a table too large for LAPACK before any kernel runs", function()
    local one = gb.ones(1, 1)
    local kernels = h.counted(function()
      h.fails("32-bit workspace", gb.stats.pca, one:expand(40000, 32767))
      h.fails("32-bit workspace", gb.stats.pca, one:expand(23170, 23171))
    end)
    assert.equal(0, kernels)
  end)
end)

h.each_device("correlations and z-scores", function()
  it("are the same in any units", function()
    for _ = 1, 10 do
      local X = gb.randn(30, 4, F64):cumsum(2)
      local scaled = X * gb.tensor(10.0, F64) ^ gb.randint(-60, 60, 4)
      h.close(gb.corrcoef(X), gb.corrcoef(scaled), 1e-13)
      h.close(gb.stats.standardize(X), gb.stats.standardize(scaled), 1e-13)
      local options = { center = true, normalize = "coeff" }
      h.close(gb.xcorr(X:t()[1], X:t()[2], 5, options), gb.xcorr(scaled:t()[1], scaled:t()[2], 5, options), 1e-13)
      X[3][1], scaled[3][1] = NAN, NAN
      h.close(gb.corrcoef(X, { nan = "pairwise" }), gb.corrcoef(scaled, { nan = "pairwise" }), 1e-13)
    end
  end)

  it("do not make a pattern of a constant's rounding", function()
    for _, n in ipairs { 3, 7, 10, 1001 } do
      local x, y = gb.full(n, 0.1, F64), gb.full(n, 0.7, F64)
      h.close({ NAN, NAN, NAN }, gb.xcorr(x, y, 1, { center = true, normalize = "coeff" }))
      h.close(NAN, gb.xcorr(gb.randn(n, F64), y, 0, { center = true, normalize = "coeff" }))
      h.close({ 0, 0, 0 }, gb.xcorr(x, y, 1, { center = true }))
      h.close({ NAN, NAN, NAN }, { gb.pearson(x, y), gb.spearman(x, y), gb.corrcoef(x, y) })
      h.close(gb.zeros(n), gb.stats.standardize(x))
    end
  end)
end)
