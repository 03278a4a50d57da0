local gb = require "gibbous"
local h = require "spec.support.helpers"
local ref = require "spec.support.networks"
local nn = gb.nn

-- A few roundings of each type.
local ROUNDING = { float32 = 2e-6, float64 = 1e-14 }

local function each_type(f)
  f("float32", ROUNDING.float32)
  f("float64", ROUNDING.float64)
end

h.each_device("pooling", function()
  local function compare(kind, x, k, options)
    local y, delta, dx = ref.pool(kind, x, k, options)
    each_type(function(dtype, tolerance)
      local images, name = ref.tensor(x, dtype), kind .. "_pool2d"
      tolerance = kind == "max" and 0 or tolerance
      ref.matches(y, nn[name](images, k, options), dtype, tolerance, name)
      ref.matches(
        dx,
        nn[name .. "_backward"](ref.tensor(delta, dtype), images, k, options),
        dtype,
        tolerance,
        name
      )
    end)
  end

  for _, kind in ipairs { "max", "avg" } do
    it("by " .. kind .. " matches the formulas, ties going to the first pixel #kernels", function()
      compare(kind, ref.small { 3, 7, 7, 9 }, 2, {})
      compare(kind, ref.small { 2, 4, 8, 7 }, 3, { stride = 2, padding = 1 })
      compare(kind, ref.small { 1, 2, 5, 9 }, { 4, 2 }, { stride = { 1, 3 }, padding = { 3, 0 } })
      compare(kind, ref.small { 1, 3, 6, 5 }, { 6, 5 }, {})
      compare(kind, ref.small { 1, 1, 1, 1 }, 3, { padding = 1 })
    end)

    it("by " .. kind .. " matches them on random geometries, and on enough work for threads", function()
      for _ = 1, 25 do
        local k = { math.random(5), math.random(5) }
        local padding = { math.random(0, k[1] - 1), math.random(0, k[2] - 1) }
        local x = ref.small { math.random(3), math.random(6), math.random(k[1], 9), math.random(k[2], 9) }
        compare(kind, x, k, { stride = { math.random(4), math.random(4) }, padding = padding })
      end
      compare(kind, ref.small { 1, 3, 150, 147 }, 3, {})
    end)
  end

  it("by max never picks the padding, and takes the first NaN", function()
    local x = ref.array({ 1, 1, 2, 6 }, function(i)
      return ({ [4] = h.NAN, [5] = 7, [10] = h.NAN })[i] or -h.INF
    end)
    compare("max", x, 3, { stride = 1, padding = 1 })
  end)

  it("by avg sums in float64", function()
    assert.same({ { 0.5 } }, nn.avg_pool2d(gb.tensor { { 1e8, 1 }, { 1, -1e8 } }, 2):totable())
  end)

  it("takes views, integers, any leading axes, and a shape for the average's gradient", function()
    local x = gb.tensor({ { 1, 5 }, { 2, 6 }, { 3, 7 }, { 4, 9 } }, { dtype = "uint8" }):t()
    assert.same({ { 6, 9 } }, nn.max_pool2d(x, 2):totable())
    assert.equal("float32", nn.avg_pool2d(x, 2):dtype())
    assert.same({ 2, 1, 3, 1, 2 }, nn.avg_pool2d(x:expand(2, 1, 3, 2, 4), 2):shape())
    assert.same({ 0, 1, 2 }, nn.max_pool2d(gb.zeros(0, 2, 4), 2):shape())
    assert.same(
      { { 1, 1, 0 }, { 1, 1, 0 } },
      nn.avg_pool2d_backward(gb.tensor { { 4 } }, { 2, 3 }, 2):totable()
    )
  end)

  it("refuses what does not fit", function()
    local x = gb.zeros(2, 4, 5)
    h.fails(
      "gb.nn.max_pool2d: the window must fit in the image and its padding, got a 5x5 window for a 4x5",
      nn.max_pool2d,
      x,
      5
    )
    h.fails("the padding must be smaller than the window, 2x2, got 2x2", nn.avg_pool2d, x, 2, { padding = 2 })
    h.fails("an image must have at least 1 row and 1 column", nn.max_pool2d, gb.zeros(0, 4), 2, { padding = 1 })
    h.fails("k must be at least 1, got 0", nn.max_pool2d, x, 0)
    h.fails("k must be a whole number, got nil", nn.max_pool2d, x)
    h.fails("options must be a table, got 2", nn.max_pool2d, x, 3, 2)
    h.fails("x must be a tensor with at least 2 axes", nn.avg_pool2d, gb.zeros(4), 2)
    h.fails(
      "delta must have the shape of the forward result, 2x2x2, got 2x4x5",
      nn.max_pool2d_backward,
      x,
      x,
      2
    )
  end)
end)

h.each_device("normalisation", function()
  local function compare(name, shape, k, blocked)
    local x = ref.normal(shape)
    local y, D, delta, dx = ref.normalize(name, x, k, 0.3, 0.75, blocked)
    each_type(function(dtype, tolerance)
      local images, d, options = ref.tensor(x, dtype), ref.tensor(delta, dtype), { blocked = blocked }
      local result, kept = nn[name](images, k, 0.3, 0.75, ref.with(options, { denominator = true }))
      ref.matches(y, result, dtype, tolerance)
      ref.matches(D, kept, dtype, tolerance)
      ref.matches(dx, nn[name .. "_backward"](d, images, k, 0.3, 0.75, options), dtype, tolerance)
      options.denominator = kept
      ref.matches(dx, nn[name .. "_backward"](d, images, k, 0.3, 0.75, options), dtype, tolerance)
      ref.matches(x, images, dtype)
    end)
  end

  for _, name in ipairs { "response_norm", "contrast_norm" } do
    it(name .. " matches the formulas for odd, even and clipped patches #kernels", function()
      for _, k in ipairs { 1, 3, 4, { 2, 5 }, 13 } do
        compare(name, { 2, 2, 5, 6 }, k)
      end
    end)
  end

  it("cross_channel_norm matches them, sliding and blocked #kernels", function()
    for _, k in ipairs { 1, 2, 3, 4, 9 } do
      compare("cross_channel_norm", { 2, 7, 3, 2 }, k, false)
      compare("cross_channel_norm", { 2, 7, 3, 2 }, k, true)
    end
  end)

  it("takes any suffix of the axes, and returns one value", function()
    local x = gb.randn(1, 1, 4, 5)
    for _, name in ipairs { "response_norm", "contrast_norm", "cross_channel_norm" } do
      assert.equal(1, select("#", nn[name](x, 3, 1, 0.5)))
      assert.is_true(gb.equal(nn[name](x, 3, 1, 0.5)[1][1], nn[name](x[1][1], 3, 1, 0.5)))
      assert.same({ 0, 2, 3, 3 }, nn[name](gb.zeros(0, 2, 3, 3), 3, 1, 0.5):shape())
    end
  end)

  it("refuses bad parameters", function()
    local x = gb.zeros(2, 4, 5)
    h.fails("gb.nn.response_norm: a must be at least 0, got -1", nn.response_norm, x, 3, -1, 0.5)
    h.fails("b must be a finite number, got nil", nn.contrast_norm, x, 3, 1)
    h.fails("k must be a whole number", nn.cross_channel_norm, x, { 3, 3 }, 1, 1)
    h.fails('unknown option "blocked"', nn.response_norm, x, 3, 1, 1, { blocked = true })
    h.fails("denominator must have the shape", nn.response_norm_backward, x, x, 3, 1, 1, { denominator = x[1] })
  end)
end)

h.each_device("gb.nn.group_reduce", function()
  for _, op in ipairs { "norm", "max", "sum_squares", "first", "mean" } do
    it("matches the formulas for " .. op .. ", with ties and runs of zeros", function()
      for _, case in ipairs { { 2, 3, 0 }, { 4, 2, 0 }, { 1, 2, op == "norm" and 0.25 or 0 }, { 3, 1, 0 } } do
        local x, axis, n, eps = ref.small { 2, 6, 3, 8 }, table.unpack(case)
        x[1], x[2] = 0, 0
        local y, delta, dx = ref.group_reduce(x, axis, n, op, eps)
        each_type(function(dtype, tolerance)
          local images, d, options = ref.tensor(x, dtype), ref.tensor(delta, dtype), { op = op, eps = eps }
          ref.matches(y, nn.group_reduce(images, axis, n, options), dtype, tolerance)
          ref.matches(dx, nn.group_reduce_backward(d, images, axis, n, options), dtype, tolerance)
        end)
      end
    end)
  end

  it("takes norms of pairs by default, without overflow, and returns a tensor of its own", function()
    local x = gb.tensor { 3, 4, 3e30, 4e30 }
    h.close({ 5, 5e30 }, nn.group_reduce(x, -1), ROUNDING.float32)
    h.close({ 0.6, 0.8, 0.6, 0.8 }, nn.group_reduce_backward(gb.ones(2), x, 1), ROUNDING.float32)
    nn.group_reduce(x, 1, { op = "first" }):fill_(0)
    assert.equal(3, x[1])
  end)

  it("refuses bad parameters", function()
    local x = gb.zeros(2, 5)
    h.fails("gb.nn.group_reduce: n must divide the 5 entries on axis 2, got 2", nn.group_reduce, x, 2)
    h.fails('op must be "norm" or "max"', nn.group_reduce, x, 1, 2, { op = "min" })
    h.fails('eps is for op "norm"', nn.group_reduce, x, 1, 2, { op = "max", eps = 1 })
    h.fails("delta must have the shape of the forward result, 1x5", nn.group_reduce_backward, x, x, 1)
  end)
end)

h.each_device("sampling", function()
  it("subsample keeps every s-th pixel from the start, in a tensor of its own", function()
    for _, case in ipairs { { 2 }, { 3, 2 }, { { 1, 4 }, { 7, 3 } }, { 20, 1 } } do
      local x, s, options = ref.small { 2, 2, 7, 8 }, case[1], { start = case[2] }
      local y, delta, dx = ref.pick(x, case[2] or 1, s)
      each_type(function(dtype)
        local images = ref.tensor(x, dtype)
        nn.subsample(images, s, options):fill_(9)
        ref.matches(y, nn.subsample(images, s, options), dtype)
        ref.matches(dx, nn.subsample_backward(ref.tensor(delta, dtype), x.shape, s, options), dtype)
      end)
    end
    h.fails(
      "start must be inside the 3x4 image, got row 4 and column 4",
      nn.subsample,
      gb.zeros(3, 4),
      2,
      { start = 4 }
    )
    h.fails("start must be at least 1, got 0", nn.subsample, gb.zeros(3, 4), 2, { start = 0 })
  end)

  it("crop views a block inside the image", function()
    local x = ref.small { 2, 2, 7, 8 }
    local images = ref.tensor(x, "int32")
    ref.matches(ref.pick(x, { 2, 4 }, 1, { 3, 5 }), nn.crop(images, 2, 4, 3, 5), "int32")
    ref.matches(ref.pick(x, { 6, 1 }, 1, { 2, 8 }), nn.crop(images, -2, 1, 2, 8), "int32")
    nn.crop(images, 7, 8, 1, 1):fill_(50)
    assert.equal(50, images[{ 2, 1, 7, 8 }])
    h.fails(
      "must lie inside the 7x8 image, whose pixels count from 1, got 3x5 from row 2 and column 5",
      nn.crop,
      images,
      2,
      5,
      3,
      5
    )
    h.fails("must lie inside", nn.crop, images, 0, 0, 1, 1)
  end)

  it("resize_bilinear samples about the centre, and clamps", function()
    for _, case in ipairs { { { 5, 6 } }, { 3 }, { { 11, 4 } }, { 1 }, { { 4, 9 }, 0.6 }, { 5, { 2.5, 1 } } } do
      local x = ref.normal { 2, 2, 5, 6 }
      each_type(function(dtype, tolerance)
        local y = nn.resize_bilinear(ref.tensor(x, dtype), case[1], { scale = case[2] })
        ref.matches(ref.resize(x, case[1], case[2]), y, dtype, tolerance)
      end)
    end
    assert.same(
      { { 4, 3, 1, 0 } },
      nn.resize_bilinear(gb.tensor({ { 4, 0 } }, { dtype = "uint8" }), { 1, 4 }):totable()
    )
    assert.same({ 0, 3, 3 }, nn.resize_bilinear(gb.zeros(0, 2, 2), 3):shape())
    h.fails("size must be at least 1, got 0", nn.resize_bilinear, gb.zeros(2, 2), 0)
    h.fails("scale must be positive, got 0", nn.resize_bilinear, gb.zeros(2, 2), 2, { scale = 0 })
  end)

  it("resize_bilinear gives the same values in a scan and under a gradient, infinite ones too", function()
    for _, x in ipairs { gb.randn(3, 4), gb.tensor { { 1, h.INF }, { 2, 3 } } } do
      local function resize(image)
        return nn.resize_bilinear(image, 5)
      end
      local under_gradient
      gb.grad(function(image)
        under_gradient = resize(image)
        return under_gradient:sum()
      end)(x)
      assert.is_true(resize(x):equal(under_gradient))
      assert.is_true(resize(x):equal(gb.scan(resize, x:unsqueeze(1))[1]))
    end
  end)

  it("blur1d convolves along one axis, with zeros outside", function()
    local x, kernel = ref.normal { 2, 3, 4, 9 }, { 0.5, -1, 2, 0.25, 1 }
    for axis = 1, 4 do
      each_type(function(dtype, tolerance)
        ref.matches(
          ref.blur1d(x, kernel, axis),
          nn.blur1d(ref.tensor(x, dtype), kernel, axis),
          dtype,
          tolerance
        )
      end)
    end
    h.fails("gb.nn.blur1d: kernel must have an odd length", nn.blur1d, gb.zeros(4, 4), { 1, 1 }, 1)
    h.fails("axis must be a whole number, got nil", nn.blur1d, gb.zeros(4, 4), { 1 })
  end)
end)

h.each_device("gb.nn.renorm", function()
  it("scales the filters that are outside the ball, and only renorm_ does so in place", function()
    local w = ref.normal { 6, 2, 2, 2 }
    table.move(ref.array { 8 }, 1, 8, 9, w)
    each_type(function(dtype, tolerance)
      local filters = ref.tensor(w, dtype)
      ref.matches(ref.renorm(w, 8, 2.7), nn.renorm(filters, 2.7), dtype, tolerance)
      ref.matches(
        ref.renorm(w, 4, 1.5),
        nn.renorm(filters, gb.tensor { 1.5 }, { axes = { 3, 4 } }),
        dtype,
        tolerance
      )
      ref.matches(ref.array(w.shape), nn.renorm(filters, 0), dtype)
      ref.matches(w, filters, dtype)
      assert.is_true(rawequal(filters, nn.renorm_(filters, 2.7)))
      ref.matches(ref.renorm(w, 8, 2.7), filters, dtype, tolerance)
    end)
    h.close({ 0.6, 0.8 }, nn.renorm(gb.tensor { 3, 4 }, 1), ROUNDING.float32)
  end)

  it("refuses a negative radius, and integers in place", function()
    h.fails("gb.nn.renorm: radius must be at least 0, got -1", nn.renorm, gb.ones(2, 2), -1)
    h.fails("w must be a float tensor", nn.renorm_, gb.ones(2, 2, h.I64), 1)
  end)
end)
