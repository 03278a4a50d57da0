local array = require "spec.support.array"
local gb = require "gibbous"
local h = require "spec.support.helpers"
local statistics = require "spec.support.statistics"

-- Between them these reach every way that either back end splits a reduction.
local CASES = {
  { "one element", { 1 }, { 1 } },
  { "a short vector", { 7 }, { 1 } },
  { "a vector for one block", { 3000 }, { 1 } },
  { "a vector shared by many blocks", { 140001 }, { 1 } },
  { "tiny rows", { 700, 3 }, { 2 } },
  { "rows for part of a warp", { 301, 16 }, { 2 } },
  { "rows for a warp", { 9, 500 }, { 2 } },
  { "rows for a block", { 5, 2049 }, { 2 } },
  { "a few long rows", { 3, 70000 }, { 2 } },
  { "narrow columns", { 40000, 3 }, { 1 } },
  { "aligned narrow columns", { 9000, 16 }, { 1 } },
  { "wide columns", { 210, 1030 }, { 1 } },
  { "short columns", { 100, 50 }, { 1 } },
  { "very wide, short columns", { 6, 4100 }, { 1 } },
  { "a middle axis", { 5, 67, 12 }, { 2 } },
  { "outer and inner axes", { 6, 11, 70 }, { 1, 3 } },
  { "an axis of size 1", { 40, 1, 3 }, { 2 } },
  { "alternate axes", { 3, 4, 2, 5, 3 }, { 2, 4 } },
}

h.each_device("reducing", function()
  for _, case in ipairs(CASES) do
    it(case[1] .. " #kernels", function()
      local a, axes = array.new(case[2], h.dyadic), case[3]
      local x = array.tensor(a)
      for _, name in ipairs { "sum", "argmax", "var", "logsumexp" } do
        local expected = array.reduce(a, axes, statistics[name])
        for _, layout in ipairs { x, x:t():clone():t() } do
          local result = gb[name](layout, axes, { keepdims = true })
          assert.same(expected.shape, result:shape())
          h.close(expected.values, result, name == "argmax" and 0 or 3e-7, 1, name) -- float32 results
        end
      end
    end)
  end

  it("so many columns that each needs no team", function()
    for _, count in ipairs { 300000, 600001 } do
      local columns = gb.range(1, count)
      local x = gb.range(1, 17):unsqueeze(2) * columns
      assert.is_true(x:sum(1):equal(153 * columns))
      assert.is_true((x:var(1) / columns:square()):sub_(24):abs():max() < 1e-5)
    end
  end)

  it("rows that are passed over twice, of every class of length #kernels", function()
    for _, shape in ipairs { { 33, 5 }, { 6, 784 }, { 3, 8000 }, { 2, 16384 }, { 2, 16385 } } do
      local a = array.new(shape, h.dyadic)
      local totals = array.reduce(a, { 2 }, statistics.sum_exp)
      local expected = array.new(shape, function(index)
        return math.exp(array.get(a, index)) / array.get(totals, index)
      end)
      h.close(expected.values, array.tensor(a):softmax(), 2e-6, 0)
      h.close(expected.values, array.tensor(a, "float64"):softmax_(), 1e-12, 0)
    end
  end)

  it("many long rows that are passed over twice #large", function()
    local x = gb.range(1, 20000):remainder(7):to("float32"):expand(256, 20000) + gb.range(1, 256):unsqueeze(2)
    local base = statistics.logsumexp(h.list(20000, function(i)
      return i % 7
    end))
    h.close(gb.range(1, 256, h.F64) + base, x:logsumexp(2), 2e-7)
    assert.is_true(gb.allclose(x:softmax_():sum(2), 1))
  end)
end)
