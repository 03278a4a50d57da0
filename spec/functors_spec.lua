local array = require "spec.support.array"
local gb = require "gibbous"
local h = require "spec.support.helpers"
local NAN, INF, I64 = h.NAN, h.INF, h.I64

h.each_device("functors", function()
  it("stay accurate and finite where the plain formulas do not", function()
    local t = gb.tensor
    local rows = {
      { { 0, 0, 0.5, 1 }, t({ -INF, -200, 0, 200 }):sigmoid() },
      { { 0, math.log(2), 200 }, t({ -200, 0, 200 }):softplus() },
      { { 1e-20 }, t({ 1e-20 }):log1p() },
      { { 1e-20 }, t({ 1e-20 }):softplus_grad() },
      {
        { INF, -INF, 1000 + math.log(2), 3, NAN },
        t({ INF, -INF, 1000, -INF, NAN }):logaddexp(t { INF, -INF, 1000, 3, 1 }),
      },
      { { 5e30 }, t({ 3e30 }):hypot(4e30) },
      { { 3e30 }, t({ -3e30 }):smooth_abs(1) },
      { { 0, 1 }, t({ 0, 3e30 }):smooth_abs_grad(0) },
      { { 500, 0 }, t({ -500, 500 }):bce_with_logits(1) },
      { { math.log(2), math.log(2), 0, 0, INF }, t({ 0, 1, 0, 1, 1 }):bernoulli_kl(t { 0.5, 0.5, 0, 1, 0 }) },
      { { 1, -1 }, t({ 0, 1 }):bernoulli_kl_grad(t { 0, 1 }) },
      { { 0, 0 }, t({ 0, 2 }):pow_grad(0) },
      { { 0, 0, NAN }, t({ 0.0, -0.0, NAN }):sign() },
      { { INF }, t({ 0 }):reciprocal() },
      { { NAN, NAN }, t({ NAN, 1 }):minimum(t { 1, NAN }) },
      { { NAN, NAN }, t({ NAN, 1 }):maximum(t { 1, NAN }) },
      { { NAN }, t({ NAN }):relu() },
      { { NAN }, t({ NAN }):clamp(0, 1) },
      { { NAN }, t({ NAN }):hinge_loss_grad(1) },
      { { 0, 3.4028235e38, -3.4028235e38, 2 }, t({ NAN, INF, -INF, 2 }):nan_to_num() },
      { { 7, 8, 9 }, t({ NAN, INF, -INF }):nan_to_num(7, 8, 9) },
      { { true, false, false }, t({ NAN, INF, 1 }):isnan() },
      { { false, true, false }, t({ NAN, -INF, 1 }):isinf() },
      { { false, false, true }, t({ NAN, INF, 1 }):isfinite() },
      { { 4, -8 }, t({ -2, -2 }):pow(t { 2, 3 }) },
    }
    for i, row in ipairs(rows) do
      h.close(row[1], row[2], 1e-6, 1e-37, "row " .. i)
    end
  end)

  it("refuse a negative power of integers", function()
    h.fails("exponent of at least 0", gb.pow, gb.tensor({ 7 }, I64), -1)
  end)

  it("take parameters as numbers or tensors, with defaults", function()
    local x = gb.tensor { -1, 0.5, 2 }
    assert.is_true(gb.equal(x:tanh(), x:tanh(gb.ones(3), gb.tensor(1))))
    assert.is_true(gb.equal(x:sigmoid(2), (x / 2):sigmoid()))
    h.close(math.exp(1), gb.exp(1), 1e-15)
    assert.equal(7, gb.add(3, 4))
    h.fails("beta must be positive, got 0", gb.softplus, x, 0)
    h.fails("gb.affine: b must be a tensor or a number, got nil", gb.affine, x, 1)
  end)

  it("have operators", function()
    local x, m = gb.tensor { 1, 2, 4 }, gb.tensor { true, true, false }
    h.close({ 3, 4, 6, 1, 0, -2, 2, 4, 8, 2, 1, 0.5, -1, -2, -4 }, { x + 2, 2 - x, x * 2, 2 / x, -x })
    h.close({ 0, 0, 1, 1, 2, 1, 1, 4, 16, 2, 4, 16 }, { x // 3, x % 3, x ^ 2, 2 ^ x }, 1e-6)
    h.close(
      { false, true, false, true, true, true, false, false, true, true, false, true },
      { m & x:gt(1), m | x:gt(1), ~m, m ~ x:gt(1) }
    )
    h.fails("must be a bool mask", function()
      return x & m
    end)
  end)

  it("promote types as PyTorch does", function()
    local function of(dtype, ...)
      return gb.ones({ ... }, { dtype = dtype })
    end
    local rows = {
      { "float32", of("float32", 1) * 1e-3 },
      { "float32", of("int64", 1) + of("float32", 1) },
      { "float64", of("float64", 1) + of("float32", 1) },
      { "float32", of "float64" + of("float32", 1) },
      { "float64", of "float64" + of("int32", 1) },
      { "float32", of("int64", 1) / 2 },
      { "float32", of("uint8", 1) * 0.5 },
      { "float32", of("int32", 1):exp() },
      { "uint8", of("uint8", 1) + 1 },
      { "int32", of("uint8", 1) + of("int32", 1) },
      { "int64", of("bool", 1) + 1 },
      { "bool", of("bool", 1):maximum(of("bool", 1)) },
      { "int32", of("int32", 1):mul_(2.5) },
    }
    for i, row in ipairs(rows) do
      assert.equal(row[1], row[2]:dtype(), "row " .. i)
    end
    h.close({ 2, -1 }, { of("bool", 1) + of("bool", 1), -of("bool", 1) })
    h.close(
      { false, true, true },
      { of("uint8", 1):eq(257), of("uint8", 1):gt(-1), of("int32", 1):lt(1 << 40) }
    )
    h.close({ 44 }, of("uint8", 1):fill_(200) + 100)
    h.close({ 16777217 }, gb.tensor({ 33554434 }, I64):div_(2))
    h.fails("must fit in uint8, got 300", gb.fill_, of("uint8", 1), 300)
  end)

  it("convert between all types, truncating and saturating", function()
    local x = gb.tensor({ -1e30, -2.9, -0.5, 0, 2.9, 300, 1e30, NAN }, h.F64)
    for _, from in ipairs { x, x:to "float32" } do
      assert.same({ 0, 0, 0, 0, 2, 255, 255, 0 }, from:to("uint8"):totable())
      assert.same({ -2 ^ 31, -2, 0, 0, 2, 300, 2 ^ 31 - 1, 0 }, from:to("int32"):totable())
      assert.same({ math.mininteger, -2, 0, 0, 2, 300, math.maxinteger, 0 }, from:to("int64"):totable())
      assert.same({ true, true, true, false, true, true, true, true }, from:to("bool"):totable())
    end
    local types = { "bool", "uint8", "int32", "int64", "float32", "float64" }
    for _, from in ipairs(types) do
      for _, to in ipairs(types) do
        local expected = to == "bool" and { false, true } or { 0, from == "bool" and 1 or 200 }
        assert.same(expected, gb.tensor({ 0, 200 }, { dtype = from }):to(to):totable())
      end
    end
  end)

  it("write in place, to out, and under a mask", function()
    local x, mask = gb.tensor { 1, 2, 3 }, gb.tensor { true, false, true }
    local out = gb.full(3, 9, h.F64)
    assert.is_true(rawequal(out, x:square { out = out, mask = mask }))
    h.close({ 1, 9, 9 }, out)
    assert.is_true(rawequal(x, x:add_(10, { mask = mask })))
    h.close({ 11, 2, 13 }, x)
    h.close({ 5, 0, 5, 5, 0, 5 }, gb.zeros(2, 3):fill_(5, { mask = mask }))
    h.fails("use exp_, or pass out", gb.exp, x, { mask = mask })
    h.fails("mask must be a bool tensor", gb.exp_, x, { mask = x })
    h.fails("shape 2x3 must broadcast to the destination's, 3", gb.add_, x, gb.ones(2, 3))
    h.fails("expanded tensor", gb.add_, x:expand(2, 3), 1)
    h.close({ 11, 2, 13 }, x)
  end)

  -- Each layout holds the same values in different memory.
  local layouts = {
    function(x)
      return x
    end,
    function(x)
      return x:t():clone():t()
    end,
    function(x)
      return x:flip(-1):transpose(1, -1)[{ { -1, 1, -1 } }]:transpose(1, -1)
    end,
    function(x)
      return gb.cat({ gb.zeros(1), x:flatten() })[{ { 2, -1 } }]:reshape(x:shape())
    end,
  }

  it("broadcast over every layout #kernels", function()
    local pairs_of_shapes = {
      { { 1 }, { 1 } },
      { { 1031 }, { 1 } },
      { { 70, 132 }, { 70, 132 } },
      { { 67, 129 }, { 129 } },
      { { 400, 3 }, { 400, 1 } },
      { { 17, 1, 20 }, { 3, 1 } },
      { { 18, 3, 33 }, { 18, 3, 33 } },
      { { 2, 1, 2, 1, 2, 1, 2, 3 }, { 2, 1, 2, 1, 2, 1, 1 } },
      { { 300, 301 }, { 300, 301 } },
    }
    for i, shapes in ipairs(pairs_of_shapes) do
      local a, b = array.new(shapes[1], h.dyadic), array.new(shapes[2], h.dyadic)
      for j, layout in ipairs(layouts) do
        local result = layout(array.tensor(a)) - array.tensor(b)
        local expected = array.new(result:shape(), function(index)
          return array.get(a, index) - array.get(b, index)
        end)
        h.close(expected.values, result, 0, 0, ("shapes %d, layout %d"):format(i, j))
        h.close(
          expected.values,
          layout(gb.zeros_like(result)):add_(result),
          0,
          0,
          ("in place, shapes %d, layout %d"):format(i, j)
        )
      end
    end
    assert.same({ 0, 3 }, (gb.zeros(0, 1) + gb.zeros(3)):shape())
    h.fails(
      "gb.add: shapes must broadcast (equal or 1 on each axis from the last), got 2x3 and 2",
      gb.add,
      gb.ones(2, 3),
      gb.ones(2)
    )
  end)

  it("give an element the same bits wherever it lies", function()
    local x = gb.randn(1000)
    for _, name in ipairs { "exp", "tanh", "sigmoid", "erf" } do
      local whole = x[name](x)
      for _, range in ipairs { { 1, 1 }, { 2, 8 }, { 500, 1000, 7 } } do
        assert.is_true(gb.equal(whole[{ range }], gb[name](x[{ range }])), name)
      end
    end
  end)

  it("never compile again for a new number or size", function()
    local function use(n, rate)
      return gb.hill(rate)(gb.normal_pdf(-rate, rate)(gb.ones(n) * rate))
    end
    use(100, 0.5)
    local compiled = gb.counters().kernels_compiled
    use(1001, 3.25)
    assert.equal(compiled, gb.counters().kernels_compiled)
  end)

  it("include the curried helpers", function()
    local x = gb.tensor({ 0, 3, 200 }, { dtype = "uint8" })
    local logs = h.list(3, function(i)
      return -((x[i] + 1.5) / 2) ^ 2 / 2 - math.log(2 * math.sqrt(2 * math.pi))
    end)
    h.close(logs, gb.normal_logpdf(-1.5, 2)(x), 1e-6)
    h.close({ math.exp(logs[1]), math.exp(logs[2]), 0 }, gb.normal_pdf(-1.5, 2)(x), 1e-6, 1e-30)
    h.close(math.exp(logs[2]), gb.normal_pdf(-1.5, 2)(3), 1e-14)
    h.close({ 0, 3 / 103, 2 / 3 }, gb.hill(100)(x), 1e-6)
    h.close({ 11, 16 }, gb.lincomb(2, 3, gb.tensor { 1, 2 }, gb.tensor { 3, 4 }))
    h.fails("sigma must be positive", gb.normal_pdf, 0, 0)
  end)

  it("apply along an axis", function()
    local a, column, row = gb.tensor { { 1, 2, 3 }, { 4, 5, 6 } }, gb.tensor { 1, 2 }, gb.tensor { 1, 2, 4 }
    h.close(
      { 2, 3, 4, 6, 7, 8, 1, 2, 3, 8, 10, 12, 1, 2, 3, 2, 2.5, 3 },
      { a:add_col(column), a:mul_col(column), a:div_col(column) }
    )
    h.close(
      { 2, 4, 7, 5, 7, 10, 1, 4, 12, 4, 10, 24, 1, 1, 0.75, 4, 2.5, 1.5 },
      { a:add_row(row), a:mul_row(row), a:div_row(row) }
    )
    h.close({ 1, 2, 4, 1, 2, 4 }, a:apply_along("second", row, 2))
    h.close(
      { 32, 52, 72, 94, 114, 134 },
      a:apply_along(gb.axpy, column, 1, 10, { out = gb.full({ 2, 3 }, 10), alpha = 2, beta = 1 })
    )
    a:add_col_(column)
    h.close({ 2, 3, 4, 6, 7, 8 }, a)
    h.fails("v must have 3 entries", gb.add_row, a, column)
  end)

  it("include softmax", function()
    local x = gb.tensor { { 1000, 1000 + math.log(3) }, { -INF, 5 } }
    h.close({ 0.25, 0.75, 0, 1 }, x:softmax(), 1e-4)
    h.close({ math.log(0.25), math.log(0.75), -INF, 0 }, x:log_softmax(), 1e-4)
    h.close({ 1, 1, 0, 0 }, x:softmax_(1))
  end)

  it("compare whole tensors", function()
    local x = gb.tensor { 1, INF, NAN }
    assert.is_false(gb.equal(x, x))
    assert.is_false(gb.equal(gb.ones(2), gb.ones(1, 2)))
    assert.is_false(gb.allclose(x, x))
    assert.is_true(gb.allclose(x, x + 1e-6, { equal_nan = true }))
    assert.is_false(gb.allclose(gb.ones(1), gb.tensor { INF }))
    assert.is_false(gb.allclose(gb.ones(1), gb.tensor { 1.01 }))
    assert.is_true(gb.allclose(gb.ones(1), gb.tensor { 1.01 }, { atol = 0.1 }))
  end)
end)
