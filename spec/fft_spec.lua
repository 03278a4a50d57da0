local gb = require "gibbous"
local h = require "spec.support.helpers"

local F64, fft = h.F64, gb.fft

-- The error of a bin grows with the size of the whole line, so these are of the largest bin.
local TOLERANCE = { float32 = 2e-6, float64 = 1e-13 }

local function near(expected, actual, context)
  local wanted = gb.is_tensor(expected) and expected or gb.tensor(expected, F64)
  assert.same(wanted:shape(), actual:shape(), context)
  local error = (wanted:to "float64" - actual:to "float64"):abs():max()
  assert(error <= TOLERANCE[actual:dtype()] * math.max(wanted:abs():max(), 1), ("%s: off by %g"):format(context, error))
end

-- The defining sum along an axis, by products with a matrix of cosines and one of sines.
local function by_definition(re, im, axis, sign, n)
  re, im = re:to("float64"):transpose(axis, -1), im:to("float64"):transpose(axis, -1)
  n = n or re:size(-1)
  local j, k = gb.range(0, re:size(-1) - 1):unsqueeze(2), gb.range(0, n - 1)
  local angles = (j * k % n):to "float64" * (sign * 2 * math.pi / n)
  local cos, sin = angles:cos() * j:lt(n), angles:sin() * j:lt(n)
  return (re:matmul(cos) - im:matmul(sin)):transpose(axis, -1), (re:matmul(sin) + im:matmul(cos)):transpose(axis, -1)
end

local function check_all(re, im, axis, n)
  local context = ("%s %s, axis %d, n = %s"):format(re:dtype(), table.concat(re:shape(), "x"), axis, n)
  local options, zeros, length = { axis = axis, n = n }, gb.zeros_like(re), n or re:size(axis)
  local function check(wanted_re, wanted_im, divisor, got_re, got_im)
    assert.equal(re:dtype(), got_re:dtype())
    near(gb.stack { wanted_re, wanted_im } / divisor, gb.stack { got_re, got_im }, context)
  end
  for _, given in ipairs { im, false } do
    local forward_re, forward_im = by_definition(re, given or zeros, axis, -1, n)
    check(forward_re, forward_im, 1, fft.fft(re, given or nil, options))
    local back_re, back_im = by_definition(re, given or zeros, axis, 1, n)
    check(back_re, back_im, length, fft.ifft(re, given or nil, options))
  end
  local half_re, half_im = by_definition(re, zeros, axis, -1, n)
  check(half_re:narrow(1, length // 2 + 1, axis), half_im:narrow(1, length // 2 + 1, axis), 1, fft.rfft(re, options))

  local bins = gb.range(0, re:size(axis) - 1)
  local counts = gb.where((bins * 2):gt(length), 0, gb.where(bins:eq(0) | (bins * 2):eq(length), 1, 2))
  local function counted(part)
    return (part:transpose(axis, -1) * counts):transpose(axis, -1)
  end
  local real = by_definition(counted(re), counted(im), axis, 1, length)
  near(real / length, fft.irfft(re, im, { axis = axis, n = length }), context)
end

h.each_device("gb.fft", function(device)
  it("gives some small transforms", function()
    h.close({ { 10, -2, -2, -2 }, { 0, 2, 0, -2 } }, { fft.fft(gb.tensor { 1, 2, 3, 4 }) }, 1e-6)
    h.close({ 1, 2, 3, 4 }, fft.irfft(gb.tensor { 10, -2, -2 }, gb.tensor { 0, 2, 0 }), 1e-6)
    h.close({ 2, 1, 0, 1 }, fft.irfft(gb.tensor { 4, 2, 0 }), 1e-6)
  end)

  it("follows the definition at any length, along any axis #kernels", function()
    for i, n in ipairs { 1, 2, 3, 16, 37, 65, 130, 521 } do
      for axis, shape in ipairs { { n, 3, 6 }, { 2, n, 17 }, { 7, 5, n } } do
        local options = { dtype = (i + axis) % 2 == 0 and "float32" or "float64" }
        check_all(gb.randn(shape, options), gb.randn(shape, options), axis)
      end
    end
  end)

  it("cuts a line to n, or adds zeros", function()
    for _, n in ipairs { 1, 4, 7, 24, 75 } do
      check_all(gb.randn(3, 10), gb.randn(3, 10), 2, n)
      check_all(gb.randn(10, 3, F64), gb.randn(10, 3, F64), 1, n)
    end
  end)

  it("finds each of several tones in long lines #kernels", function()
    local n, tones = 4500, gb.tensor({ 3, 1000, 2249 }, h.I64)
    local x = ((gb.range(0, n - 1):unsqueeze(2) * tones % n):to "float64" * (2 * math.pi / n)):sin()
    local expected = gb.range(0, n // 2):unsqueeze(2):eq(tones):to "float64" * (-n / 2)
    for _, layout in ipairs { x, x:t():contiguous():t() } do
      local re, im = fft.rfft(layout, { axis = 1 })
      near(gb.stack { expected * 0, expected }, gb.stack { re, im }, "long")
      near(x, fft.irfft(re, im, { axis = 1 }), "back")
    end
  end)

  it("takes any view, and changes no input #kernels", function()
    local base = gb.randn(6, 161)
    local before = base:clone()
    for _, view in ipairs {
      base:flatten():narrow(2, 160):reshape(2, 80), -- dense, at an address that is not a complex number's
      base[{ { 1, 2 }, { 1, 80 } }],
      base[{ { -1, 1, -3 }, { -2, 1, -2 } }],
      base[1]:narrow(1, 80):expand(2, 80),
      base:t()[{ { 1, 2 }, 3 }]:unsqueeze(2):expand(2, 80),
    } do
      check_all(view, gb.randn(80, 2):t(), 2)
      check_all(gb.randn(2, 80), view, 1)
    end
    assert.is_true(base:equal(before))
  end)

  it("transforms planes #kernels", function()
    for _, shape in ipairs { { 4, 6 }, { 3, 5, 7 }, { 2, 6, 3 }, { 2, 70, 61 }, { 2, 1, 5 }, { 2, 5, 1 }, { 1, 1 } } do
      local re, im, count = gb.randn(shape, F64), gb.randn(shape, F64), shape[#shape] * shape[#shape - 1]
      for _, given in ipairs { im, false } do
        for sign, transform in pairs { [-1] = fft.fft2, [1] = fft.ifft2 } do
          local rows_re, rows_im = by_definition(re, given or im * 0, #shape, sign)
          local expected = gb.stack { by_definition(rows_re, rows_im, #shape - 1, sign) } / (sign == 1 and count or 1)
          near(expected, gb.stack { transform(re, given or nil) }, table.concat(shape, "x"))
        end
      end
    end
  end)

  it("scales as norm says", function()
    local x = gb.ones(2, 8, F64)
    for norm, factor in pairs { backward = 1, ortho = 1 / 2, forward = 1 / 4 } do
      h.close(4 * factor, fft.rfft(x, { norm = norm, n = 4 })[1][1], 1e-15)
      h.close(1 / factor, fft.irfft(x, { norm = norm, n = 4 })[1][1], 1e-15)
      h.close(16 * factor ^ 2, fft.fft2(x, { norm = norm })[1][1], 1e-15)
    end
  end)

  it("keeps a missing value in its own line, and ignores the imaginary parts that cannot be", function()
    for _, n in ipairs { 2, 3, 8, 14, 45, 100, 446, 521, 1002, 40000 } do
      local x = gb.randn(3, n)
      x[2][2] = h.NAN
      local re, im = fft.rfft(x)
      for i, result in ipairs { re, (fft.fft(x)), fft.irfft(re, im, { n = n }), (fft.fft2(x:unsqueeze(2))) } do
        assert.same({ false, true, false }, result:flatten(2):has_nan(2):totable(), ("result %d of %d"):format(i, n))
      end
      im[{ {}, 1 }] = h.NAN
      im[1][-1] = n % 2 == 0 and h.INF or im[1][-1]
      near(x[1], fft.irfft(re, im, { n = n })[1], "ignored")
    end
  end)

  it("gives integers float32, without rounding them first, and no lines an empty result", function()
    local re = fft.rfft(gb.tensor({ (1 << 40) + 3, 1 << 40 }, h.I64))
    assert.same({ "float32", 3 }, { re:dtype(), re[2] })
    assert.equal("float64", fft.fft(gb.ones(2), gb.ones(2, F64)):dtype())
    assert.same({ 0, 3 }, fft.rfft(gb.zeros(0, 4)):shape())
    assert.same({ 0, 2, 2 }, fft.fft2(gb.zeros(0, 2, 2)):shape())
  end)

  it("repeats its bits, after more lengths than there are plans", function()
    local x = gb.randn(3, 96)
    local first = gb.stack { fft.rfft(x) }
    for n = 2, 80 do
      h.close(x:sum(2) - x:narrow(n + 1, 96 - n, 2):sum(2), fft.rfft(x, { n = n })[{ {}, 1 }], 1e-5)
    end
    gb.empty_cache()
    assert.is_true(first:equal(gb.stack { fft.rfft(x) }))
  end)

  it("works in gb.fuse and in a scan", function()
    local X, damping = gb.randn(300, 24), gb.linspace(1, 0.5, 13)
    local function step(state, row)
      local re, im = fft.rfft(state + row)
      return state:copy_(fft.irfft(re * damping, im * damping))
    end
    local looped, fused, scanned, fused_step = gb.zeros(24), gb.zeros(24), gb.zeros(24), gb.fuse(step)
    for t = 1, #X do
      step(looped, X[t])
      fused_step(fused, X[t])
    end
    gb.scan(function(row)
      step(scanned, row)
    end, X)
    assert.is_true(looped:equal(fused))
    assert.is_true(looped:equal(scanned))
  end)

  it("lists and shifts frequencies", function()
    h.close({ 0, 2, 4, -4, -2 }, fft.frequencies(5, { rate = 10 }))
    h.close({ 0, 0.25, -0.5, -0.25 }, fft.frequencies(4))
    h.close({ 0, 0.2, 0.4 }, fft.frequencies(5, { real = true, dtype = "float64", device = device }))
    local x = gb.range(1, 6):reshape(2, 3)
    h.close({ { 6, 4, 5 }, { 3, 1, 2 } }, fft.shift(x))
    h.close({ { 3, 1, 2 }, { 6, 4, 5 } }, fft.shift(x, 2))
    h.close(x, fft.shift(fft.shift(x), { inverse = true }))
  end)

  it("refuses what has no transform", function()
    h.fails("needs at least 1 value along axis 2, got shape 3x0", fft.rfft, gb.zeros(3, 0))
    h.fails("re and im must have one shape, got 3 and 4", fft.fft, gb.zeros(3), gb.zeros(4))
    h.fails("n must be in 1..", fft.ifft, gb.zeros(3), { n = 0 })
    h.fails("at least 2 axes", fft.fft2, gb.zeros(3))
  end)
end)

h.each_device("transforms on two threads #process", function(device)
  it("give what each gives alone", function()
    local states = require "states"
    local code = ([[
      local gb, total = require "gibbous", 0
      gb.set_device %q
      for n = 2, 150 do total = total + gb.fft.rfft(gb.range(1, n) / n):norm1() end
      return ("%%a"):format(total)]]):format(device)
    local first <close> = states.open()
    local second <close> = states.open()
    first:start(code)
    second:start(code)
    local together = { first:finish(), second:finish() }
    assert.same({ first:run(code), first:run(code) }, together)
  end)
end)
