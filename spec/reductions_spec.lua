local array = require "spec.support.array"
local gb = require "gibbous"
local h = require "spec.support.helpers"
local statistics = require "spec.support.statistics"
local NAN, INF, F64 = h.NAN, h.INF, h.F64

local NAMES =
  "sum sum_squares norm1 norm2 sum_exp logsumexp prod mean min max argmin argmax any all var std median"

h.each_device("reductions", function()
  for name in NAMES:gmatch "%S+" do
    it(name .. " follows its definition", function()
      for dtype, tolerance in pairs { float32 = 3e-7, float64 = 1e-13, int32 = 3e-7 } do
        local a = array.new({ 4, 6 }, function()
          return dtype == "int32" and math.random(-2, 2) or h.dyadic()
        end)
        local x = array.tensor(a, dtype)
        h.close(statistics[name](a.values), gb[name](x), tolerance, 1, dtype)
        h.close(array.reduce(a, { 1 }, statistics[name]).values, gb[name](x, 1), tolerance, 1, dtype)
        assert.same({ 4 }, gb[name](x, -1):shape())
      end
    end)
  end

  it("return Lua values for the whole tensor, and tensors otherwise", function()
    local x, mask = gb.tensor({ 1, 2 }, { dtype = "uint8" }), gb.tensor { true, false }
    assert.same(
      { "integer", "integer", "float", "integer" },
      { math.type(x:sum()), math.type(x:max()), math.type(x:mean()), math.type(mask:sum()) }
    )
    assert.same({ true, false, false }, { mask:max(), mask:all(), x:has_nan() })
    assert.same({ {}, { 1 }, {}, { 1 } }, {
      x:sum(1):shape(),
      x:sum({ keepdims = true }):shape(),
      x:median(1):shape(),
      x:norm1({ keepdims = true }):shape(),
    })
    assert.same(
      { "int64", "uint8", "float32", "int64", "bool" },
      { x:sum(1):dtype(), x:min(1):dtype(), x:std(1):dtype(), x:argmin(1):dtype(), x:any(1):dtype() }
    )
    assert.equal((1 << 62) + 1, gb.tensor({ 1 << 62, 1 }, h.I64):sum())
    assert.equal(5, gb.tensor(5):max())
  end)

  it("blend into out, and never read it when beta is 0", function()
    local x = gb.tensor { { 1, 2 }, { 3, -4 } }
    h.close({ 18, 6 }, x:sum(1, { out = gb.tensor { 20, 20 }, alpha = 2, beta = 0.5 }))
    h.close({ 4, -2 }, x:mean(1, { out = gb.full(2, NAN), alpha = 2 }))
    h.close({ 7, 15 }, x:norm1(2, { out = gb.ones(2), alpha = 2, beta = 1 }))
    h.close(
      { 1 + 2 * statistics.sum_exp { 1, 2, 3, -4 } },
      x:sum_exp { out = gb.ones {}, alpha = 2, beta = 1 },
      1e-6
    )
    h.close(1, x:to("int32"):sum { alpha = 0.5 })
    h.close({ 4, -2, 3, -4 }, { x:sum(1, { out = x[1] }), x[2] })
    h.fails("out must have shape 2, got 3", gb.sum, x, 1, { out = gb.ones(3) })
    h.fails("needs out", gb.sum, x, 1, { beta = 1 })
    h.fails('unknown option "alpha"', gb.argmax, x, 1, { alpha = 2 })
  end)

  it("accumulate float32 in float64", function()
    h.close(1e6 * h.to_float32(0.1), gb.full(1e6, 0.1):sum(), 1e-12)
    h.close(
      { 5e30, 5e30 },
      { gb.tensor({ 3e30, 4e30 }):norm2(), gb.tensor({ 3e30, 0 }):dist(gb.tensor { 0, 4e30 }) },
      1e-7
    )
    h.close(255, gb.zeros(1, { dtype = "uint8" }):dist(gb.full(1, 255, { dtype = "uint8" })))
  end)

  it("never round integers to float32 on the way to a result", function()
    local x, share = gb.tensor({ (1 << 24) + 1, 1 << 24 }, h.I64), 1 / (1 + math.exp(-1))
    h.close((1 << 24) + 1 - math.log(share), x:logsumexp(), 1e-15)
    h.close({ share, math.log(share) }, { x:softmax()[1], x:log_softmax()[1] }, 2e-7)
    h.close({ share, 1 - share }, x:softmax(1, { out = gb.empty(2, F64) }), 1e-15)
    assert.same({ "float32", "float32" }, { x:logsumexp(1):dtype(), x:softmax():dtype() })
  end)

  it("give one value no sample variance", function()
    h.close(NAN, gb.ones(1):var { ddof = 1 })
  end)

  it("propagate NaN, and give ties and NaN their first index", function()
    local x = gb.tensor { 2, NAN, 7, NAN }
    h.close({ 2, NAN, NAN, NAN }, { x:argmax(), x:sum(), x:median(), x:logsumexp() })
    local long = gb.zeros(200000)
    h.close({ 1, 1 }, { long:argmax(), (long - INF):argmax() })
    long[150001], long[70001] = 5, 5
    assert.equal(70001, long:argmax())
    long[199999], long[160000] = NAN, NAN
    assert.equal(160000, long:argmin())
    assert.equal(3, gb.tensor({ { 0, 1 }, { 0, 0 } }):t():argmax())
    h.close(
      { INF, -INF, 1000 + math.log(2) },
      gb.tensor({ { INF, 1 }, { -INF, -INF }, { 1000, 1000 } }):logsumexp(2),
      1e-7
    )
    h.close({ 5e10, -5e10 }, { gb.tensor({ 5e10, 6e10 }, F64):min(), gb.tensor({ -5e10, -6e10 }, F64):max() })
  end)

  it("leave NaN out when asked", function()
    local x = gb.tensor { { 1, NAN, 4, 7 }, { NAN, NAN, NAN, NAN }, { NAN, INF, NAN, NAN } }
    local rows = {
      nansum = { 12, 0, INF },
      nanmean = { 4, NAN, INF },
      nanmin = { 1, NAN, INF },
      nanmax = { 7, NAN, INF },
      nanargmin = { 1, 1, 2 },
      nanargmax = { 4, 1, 2 },
      nanvar = { 6, NAN, NAN },
      nanmedian = { 4, NAN, INF },
      has_nan = { true, true, true },
      has_inf = { false, false, true },
    }
    for name, expected in pairs(rows) do
      h.close(expected, gb[name](x, 2), 1e-7, 1, name)
    end
    h.close({ 3, 2.5 }, { x[1]:nanstd { ddof = 1 }, x[1]:nanquantile(0.25) }, 1e-7)
  end)

  it("count, and interpolate quantiles", function()
    local a = array.new({ 3, 5, 4 }, h.dyadic)
    for _, q in ipairs { 0, 0.3, 1 } do
      local expected = array.reduce(a, { 1, 3 }, function(list)
        return statistics.quantile(list, q)
      end)
      h.close(expected.values, array.tensor(a):quantile(q, { 1, 3 }), 1e-7)
    end
    local x = gb.tensor { { 1, 2, 2 }, { 2, 0, 0 } }
    h.close({ 3, 2, 1 }, { x:count(2), x:count(2, 2) })
    h.close(10, gb.tensor({ 0, 1e18 }, F64):quantile(1e-17), 1e-15)
    h.fails("q must be from 0 to 1, got 50", gb.quantile, x, 50)
  end)

  it("handle empty axes", function()
    local x = gb.zeros(0, 3)
    h.close({ 0, 1, -INF, true, false }, { x:sum(), x:prod(), x:logsumexp(), x:all(), x:any() })
    for _, name in ipairs { "min", "mean", "var", "median", "nanmean" } do
      h.fails("gb." .. name .. ": needs at least 1 element", gb[name], x, 1)
    end
  end)

  it("refuse bad axes", function()
    local x = gb.ones(2, 3)
    h.fails("gb.sum: axis must be in 1..2, or -2..-1 from the end, got 3", gb.sum, x, 3)
    h.fails("gb.logsumexp: axis must be in 1..2, or -2..-1 from the end, got 0", gb.logsumexp, x, 0)
    h.fails("axis must be a whole number, got 1.5", gb.mean, x, 1.5)
    h.fails("axis 2 twice", gb.sum, x, { 2, -1 })
  end)
end)

h.each_device("gb.pearson", function()
  it("matches a worked example, and does not overflow", function()
    h.close(0.7745966692, gb.pearson(gb.tensor { 1, 2, 3, 4, 5 }, gb.tensor { 2, 4, 5, 4, 5 }), 1e-10)
    local x = gb.tensor({ 1, 3, 8 }, F64)
    h.close(1, gb.pearson(x * 1e120, x * 1e100), 1e-15)
  end)

  it("is one kernel", function()
    assert.equal(1, (h.counted(gb.pearson, gb.randn(512000), gb.randn(512000))))
  end)

  it("works along an axis, with broadcasting and mixed types #kernels", function()
    local rows, target =
      h.matrix(5, 3000, h.dyadic), h.list(3000, function()
        return math.random(0, 255)
      end)
    local expected = h.list(5, function(i)
      return statistics.pearson(rows[i], target)
    end)
    local x, y = gb.tensor(rows, F64), gb.tensor(target, { dtype = "uint8" })
    h.close(expected, gb.pearson(x, y, 2), 1e-13)
    h.close(expected, gb.pearson(x:t():clone(), y:unsqueeze(2), 1), 1e-13)
  end)

  it("refuses short or unequal inputs", function()
    h.fails("gb.pearson: needs at least 2 elements", gb.pearson, gb.ones(1), gb.ones(1))
    h.fails("same shape, got 3 and 4", gb.pearson, gb.ones(3), gb.ones(4))
  end)
end)
