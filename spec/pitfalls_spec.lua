-- Small inputs that numerical libraries get wrong, on every path: eager and fused, whole and along an axis.
local gb = require "gibbous"
local h = require "spec.support.helpers"
local statistics = require "spec.support.statistics"
local NAN, F64 = h.NAN, h.F64

local function eager(f, ...)
  return f(...)
end

local function fused(f, ...)
  return gb.fuse(f)(...)
end

for mode, run in pairs { eager = eager, fused = fused } do
  -- Checks f(vectors…, axis) on the vectors, and with each as two rows and as two columns of a matrix. They are
  -- copied inside the call, so that a fused one reduces temporaries.
  local function reduces_to(expected, f, vectors, tolerance)
    for _, layout in ipairs { {}, { axis = 1 }, { axis = 2, copies = 1 }, { axis = 1, copies = 2 } } do
      local result = run(function()
        local arguments = h.list(#vectors, function(i)
          local x = vectors[i]
          return layout.copies and gb.stack({ x, x }, layout.copies) or x:clone()
        end)
        arguments[#vectors + 1] = layout.axis
        return f(table.unpack(arguments))
      end)
      h.close({ expected, layout.copies and expected }, { result }, tolerance, 0)
    end
  end

  local function sample(f)
    return function(x, axis)
      return f(x, axis, { ddof = 1 })
    end
  end

  h.each_device(mode .. " statistics", function()
    it("keep a correlation within 1", function()
      local x = gb.tensor({ 1, 3, 8 }, F64)
      reduces_to(1, gb.pearson, { x, x })
      reduces_to(-1, gb.pearson, { x, -x })
      h.close(1, run(gb.corrcoef, gb.stack({ x, x }, 2)):max())
    end)

    it("neither cancel nor overflow in float32", function()
      local near, far = gb.tensor { 10000, 10001, 10002 }, gb.tensor { -3e19, 0, 3e19 }
      reduces_to(1, sample(gb.var), { near })
      reduces_to(1, sample(gb.nanvar), { near })
      reduces_to(3e19, sample(gb.std), { far }, 1e-7)
      reduces_to(3e19, sample(gb.nanstd), { far }, 1e-7)
      h.close(1, run(gb.cov, near:unsqueeze(2)))
    end)

    it("keep nine digits of a correlation far from zero", function()
      local xs, ys = {}, {}
      for i = 1, 512000 do
        local shared = h.gaussian()
        xs[i], ys[i] = h.to_float32(1e4 + shared), h.to_float32(1e4 + shared / 2 + 0.87 * h.gaussian())
      end
      local r, x, y = statistics.pearson(xs, ys), gb.tensor(xs), gb.tensor(ys)
      reduces_to(r, function(a, b, axis) -- a float32 tensor could not hold the digits
        return gb.pearson(a, b, axis, { out = axis and gb.empty(a:ndim() == 2 and { 2 } or {}, F64) })
      end, { x, y }, 1e-9)
      h.close(r, run(gb.corrcoef, gb.stack({ x, y }, 2))[{ 1, 2 }], 1e-7, 0)
    end)

    it("give a constant exactly no spread", function()
      for _, n in ipairs { 3, 100001 } do
        local x = gb.full(n, 0.1, F64)
        reduces_to(0, gb.std, { x })
        reduces_to(0, gb.nanstd, { x })
        reduces_to(NAN, gb.pearson, { x, gb.range(1, n) })
        assert.is_false(run(gb.stats.standardize, x:unsqueeze(2)):any())
      end
    end)

    it("let NaN win an extreme", function()
      for name, expected in pairs { min = NAN, max = NAN, argmin = 2, argmax = 2 } do
        reduces_to(expected, gb[name], { gb.tensor { 2, NAN, 7 } })
      end
    end)

    it("reduce empty axes, or say that they cannot", function()
      local x = gb.zeros(0, 3)
      assert.same({ 0, 0, 0 }, run(gb.sum, x, 1):totable())
      assert.same({ 0 }, run(gb.argmax, x, 2):shape())
      assert.error_matches(function()
        run(gb.argmax, x, 1)
      end, "needs at least 1 element")
    end)
  end)

  h.each_device(mode .. " arithmetic", function()
    local function overlap(a, v)
      a:add_(a:t())
      v[{ { 2, -1 } }] = v[{ { 1, -2 } }]
    end

    it("gives overlapping writes the result of copying the inputs first #kernels", function()
      local a, v = gb.tensor { { 1, 2 }, { 5, 9 } }, gb.tensor { 1, 2, 3, 4 }
      run(overlap, a, v)
      h.close({ 2, 7, 7, 18, 1, 1, 2, 3 }, { a, v })
      h.close({ 0, 0, 5, 11 }, run(gb.sub_, a, a[1]))
    end)

    it("does so for millions of elements too #large", function()
      local n = 1500
      local a, v, i = gb.range(0, n * n - 1):reshape(n, n), gb.range(1, 3e6), gb.range(0, n - 1)
      run(overlap, a, v)
      assert.is_true(gb.equal(a, (i:unsqueeze(2) + i) * (n + 1)))
      assert.is_true(gb.equal(v, gb.range(0, 3e6 - 1):maximum(1)))
    end)

    it("never traps on integer division, by a number or a tensor", function()
      for dtype, least in pairs { int64 = math.mininteger, int32 = -(1 << 31) } do
        local x = gb.tensor({ 7, -7, least }, { dtype = dtype })
        for _, zero in ipairs { 0, gb.zeros_like(x) } do
          local results = run(function()
            return { x // zero, x % zero, x // (zero - 1), x % (zero - 1) }
          end)
          h.close({ 0, 0, 0, 0, 0, 0, -7, 7, least, 0, 0, 0 }, results)
        end
      end
    end)
  end)
end

-- The specs of neighbours and maps have the eager forms.
h.each_device("fused neighbours and maps", function()
  it("put each row at exactly 0 from itself", function()
    local X = gb.tensor(h.matrix(32, 64, function(i, j)
      return i * j % 17 / 7 + i
    end))
    h.close({ gb.zeros(32), gb.range(1, 32) }, { fused(gb.knn.search, X, X, 1) })
    h.close(gb.zeros(64), { fused(gb.cdist, X, X):diagonal(), gb.cdist(X, X):diagonal() })
  end)

  it("tell points apart far from zero, and tie to the lower row", function()
    local far, cross = gb.tensor { { 1e5 }, { 1e5 + 1 }, { 1e5 + 4 } }, gb.cat { gb.eye(2), -gb.eye(2) }
    h.close({ 1, 2, 3, 3, 2, 1 }, { fused(gb.knn.search, far, gb.tensor { { 1e5 + 3 } }, 3) })
    for k = 1, 4 do
      h.close({ gb.ones(k), gb.range(1, k) }, { fused(gb.knn.search, cross, gb.zeros(1, 2), k) })
    end
  end)

  it("leave a unit that wins nothing, and a map that is given NaN, as they were", function()
    local map = gb.som.new { rows = 1, cols = 3, dim = 1 }
    map.weights = gb.tensor { { 0 }, { 10 }, { 20 } }
    fused(map.batch_step, map, gb.tensor { { 1 }, { 3 } }, { radius = 0 })
    assert.error_matches(function()
      fused(map.batch_step, map, gb.tensor { { 1 }, { NAN } })
    end, "NaN in row 2")
    h.close({ 2, 10, 20 }, map.weights)
  end)
end)
