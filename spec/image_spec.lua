local gb = require "gibbous"
local h = require "spec.support.helpers"
local planes = require "spec.support.planes"

local image = gb.image
local INTERLEAVED, RGBA = { layout = "interleaved" }, { layout = "rgba" }

-- Pixels are bytes and weights are multiples of 1/8, so most results are exact in every type.
local function random_planes(count, height, width, brightest)
  return h.list(count, function()
    return planes.new(height, width, function()
      return math.random(0, brightest or 255)
    end)
  end)
end

local function random_kernel(length)
  return h.list(length, function()
    return math.random(-4, 6) / 8
  end)
end

local function map(list, f)
  return h.list(#list, function(i)
    return f(list[i], i)
  end)
end

local function with(options, more)
  for key, value in pairs(more or {}) do
    options[key] = value
  end
  return options
end

-- The pixels of a list of planes in the order of a layout, and their shape.
local function arrange(list, count, channels, options)
  local height, width, pixels = #list[1], #list[1][1], h.flat(list)
  if not options.layout then
    return pixels, { count, channels, height, width }
  end
  local area = height * width
  return h.list(#pixels, function(i)
    local pixel, channel = (i - 1) // channels, (i - 1) % channels
    return pixels[(pixel // area * channels + channel) * area + pixel % area + 1]
  end),
    { count, height, width, channels }
end

-- Compares f(images, options) with reference(plane) for a batch, in each type and both layouts. `how.result` is the
-- result's type if that is always one, and `how.inexact` allows for rounding on values of up to 255.
local function agrees(shape, f, reference, how)
  how = how or {}
  local count, channels, height, width = table.unpack(shape)
  local input = random_planes(count * channels, height, width)
  local expected = map(input, reference)
  for dtype, tolerance in pairs { uint8 = 2e-6, float32 = 2e-6, float64 = 1e-14 } do
    local result = how.result and how.result[dtype] or dtype
    for _, options in ipairs { {}, INTERLEAVED } do
      local x, sizes = arrange(input, count, channels, options)
      local y = f(gb.tensor(x, { dtype = dtype }):reshape(sizes), options)
      local numbers, its_sizes = arrange(expected, count, channels, options)
      local context = ("%s %dx%d %s"):format(dtype, height, width, options.layout or "planar")
      assert.same({ result, its_sizes }, { y:dtype(), y:shape() })
      if result ~= "uint8" then
        h.close(numbers, y, how.inexact and tolerance or 0, 255, context)
      elseif how.inexact then -- a half may round either way
        for i, byte in ipairs(h.flat(y)) do
          assert(math.abs(byte - math.min(numbers[i], 255)) <= 0.501, context)
        end
      else
        h.close(map(numbers, planes.byte), y, 0, 1, context)
      end
    end
  end
end

local INEXACT, SIGNED = { inexact = true }, { result = { uint8 = "float32" } }
local SMALL = { { 1, 1, 1, 1 }, { 1, 2, 1, 7 }, { 2, 1, 6, 1 }, { 2, 3, 5, 4 } }
-- With several strips of rows, blocks of threads, and pieces of a row on the CPU. A GPU loads rows of 4n as vectors.
local SHAPES = { { 2, 2, 35, 19 }, { 2, 1, 19, 12 }, { 1, 3, 3, 350 }, { 1, 1, 2, 1031 }, table.unpack(SMALL) }

h.each_device("gb.image's filters #kernels", function()
  it("gaussian_blur5 and pyr_down clamp the edges", function()
    for _, shape in ipairs(SHAPES) do
      agrees(shape, image.gaussian_blur5, function(plane)
        return planes.blur5(plane)
      end)
      agrees(shape, image.pyr_down, function(plane)
        return planes.blur5(plane, 2)
      end)
    end
  end)

  it("separable_filter convolves both axes, with zeros outside", function()
    for length = 1, 11, 2 do
      local kernel = random_kernel(length)
      for _, shape in ipairs(length == 3 and SHAPES or { { 2, 2, 18, 12 }, { 1, 1, 2, 3 } }) do
        agrees(shape, function(x, options)
          return image.separable_filter(x, kernel, options)
        end, function(plane)
          return planes.convolve(plane, kernel, kernel)
        end)
      end
    end
  end)

  it("separable_filter convolves one axis, with kernels shorter and longer than it", function()
    for _, length in ipairs { 3, 9, 41 } do
      local kernel = random_kernel(length)
      for _, shape in ipairs { { 2, 2, 23, 33 }, { 1, 3, 5, 4 }, { 1, 1, 1, 530 } } do
        for axis = 3, 4 do
          agrees(shape, function(x, options)
            return image.separable_filter(
              x,
              gb.tensor(kernel),
              options.layout and axis - 1 or axis - 5,
              options
            )
          end, function(plane)
            return planes.convolve(plane, axis == 3 and kernel or { 1 }, axis == 4 and kernel or { 1 })
          end)
        end
      end
    end
    assert.same({ 4, 7, 6 }, image.separable_filter(gb.tensor { 1, 2, 3 }, { 1, 2, 0 }, 1):totable())
  end)

  it("gaussian_filter and box_filter have weights that sum to 1", function()
    for _, case in ipairs { { 0.9, nil, 3 }, { 1.5, nil, 5 }, { 2, 1, 1 }, { 1e-200, nil, 1 } } do
      local sigma, radius, total = case[1], case[3], 0
      local kernel = h.list(2 * radius + 1, function(j)
        local weight = j - 1 == radius and 1 or math.exp(-(j - 1 - radius) ^ 2 / (2 * sigma ^ 2))
        total = total + weight
        return weight
      end)
      agrees({ 1, 2, 9, 12 }, function(x, options)
        return image.gaussian_filter(x, sigma, with({ radius = case[2] }, options))
      end, function(plane)
        local scaled = map(kernel, function(weight)
          return weight / total
        end)
        return planes.convolve(plane, scaled, scaled)
      end, INEXACT)
    end
    for _, radius in ipairs { 0, 2, 6 } do
      local kernel = h.list(2 * radius + 1, function()
        return 1 / (2 * radius + 1)
      end)
      agrees({ 1, 2, 9, 12 }, function(x, options)
        return image.box_filter(x, radius, options)
      end, function(plane)
        return planes.convolve(plane, kernel, kernel)
      end, INEXACT)
    end
  end)

  it("filters images that start at any address", function()
    for _, dtype in ipairs { "uint8", "float32", "float64" } do
      local x = gb.randint(0, 255, { 41 }):to(dtype)[{ { 2, 41 } }]:reshape(5, 8)
      assert.is_true(image.gaussian_blur5(x):equal(image.gaussian_blur5(x:clone())))
    end
  end)

  it("keeps float32's accuracy in a long filter", function()
    local tenth = h.to_float32(0.1)
    for _, columns in ipairs { 1, 32 } do
      local sums = image.separable_filter(gb.ones(2001, columns), gb.full(2001, tenth), 1)
      h.close(2001 * tenth, sums[{ 1001, 1 }], 1e-6, 0)
    end
  end)

  it("spreads a NaN or an infinity only as far as the kernel reaches", function()
    for _, bad in ipairs { h.NAN, h.INF } do
      local x = gb.ones(40, 40)
      x[{ 20, 20 }] = bad
      for count, y in pairs {
        [25] = image.gaussian_blur5(x),
        [9] = image.box_filter(x, 1),
        [121] = image.box_filter(x, 5),
        [2] = image.central_diff(x, 1),
        [1] = image.shift(x, 2, -1),
      } do
        assert.equal(1600 - count, y:isfinite():sum())
      end
      assert.equal(bad == h.INF and 9 or 0, image.pyr_up(x):isinf():sum())
    end
  end)

  it("integral_image sums the pixels above and to the left", function()
    local wide = { result = { uint8 = "float64", float32 = "float64" } }
    for _, shape in ipairs { { 1, 1, 16, 32 }, { 1, 1, 15, 255 }, { 1, 1, 17, 256 }, table.unpack(SHAPES) } do
      agrees(shape, image.integral_image, planes.integral, wide)
    end
    local x = gb.ones(40, 3)
    x[{ 1, 1 }] = 2 ^ 30
    assert.equal(2 ^ 30 + 119, image.integral_image(x)[{ -1, -1 }])
    assert.equal(
      3 * (1 << 30) + 3,
      image.integral_image(gb.full({ 1, 3 }, (1 << 30) + 1, h.I64))[{ -1, -1 }]
    )
    assert.equal("float32", image.integral_image(x, { dtype = "float32" }):dtype())
    assert.same({ { 0, 0, 0 } }, image.integral_image(gb.zeros(0, 2)):totable())
  end)
end)

h.each_device("gb.image's resampling #kernels", function()
  it("pyr_up interpolates at half the coordinates", function()
    for _, case in ipairs { { SMALL[1] }, { { 1, 3, 2, 90 } }, { SMALL[4], { 9, 7 } } } do
      local shape, size = table.unpack(case)
      agrees(shape, function(x, options)
        return image.pyr_up(x, with({ size = size }, options))
      end, function(plane)
        return planes.new(size and size[1] or 2 * #plane, size and size[2] or 2 * #plane[1], function(y, x)
          return planes.bilinear(plane, y / 2, x / 2)
        end)
      end)
    end
  end)

  it("shift moves right and down, resizes, and fills or fades", function()
    for _, case in ipairs {
      { 2, -1, 6, 7 },
      { -3.0, 2.0, 6, 7, fill = 9 },
      { -0.75, 1.5, 6, 7, fill = 300 },
      { 1, 2, 9, 9, size = 9, fill = 7 },
      { -3, 2.5, 4, 12, size = { 4, 12 }, fill = "fade" },
      { 200, -200, 6, 7, fill = "fade" },
    } do
      local dx, dy, height, width = table.unpack(case)
      agrees({ 2, 3, 6, 7 }, function(x, options)
        return image.shift(x, dx, dy, with({ size = case.size, fill = case.fill }, options))
      end, function(plane)
        return planes.shift(plane, dx, dy, height, width, case.fill or 0)
      end, INEXACT)
    end
  end)

  it("shift takes a move for each image", function()
    local dx, dy = { 1, -2.5 }, { 0.25, 3 }
    agrees({ 2, 3, 6, 7 }, function(x, options)
      return image.shift(x, gb.tensor(dx), dy, options)
    end, function(plane, i)
      return planes.shift(plane, dx[(i + 2) // 3], dy[(i + 2) // 3], 6, 7, 0)
    end)
  end)
end)

h.each_device("gb.image", function()
  it("gives the same pixels when threads share a large image", function()
    local x, kernel = gb.randint(0, 255, { 6, 110, 120 }):to "float32", random_kernel(11)
    for _, f in ipairs {
      image.gaussian_blur5,
      image.pyr_down,
      image.pyr_up,
      image.integral_image,
      function(part)
        return image.separable_filter(part, kernel)
      end,
    } do
      local whole = f(x)
      for i, plane in x:rows() do
        assert.is_true(whole[i]:equal(f(plane)))
      end
    end
  end)

  it("central_diff and gradient_polar take the later pixel minus the earlier", function()
    local function slopes(f)
      return function(plane)
        return planes.new(#plane, #plane[1], function(y, x)
          local down = planes.padded(plane, y + 1, x) - planes.padded(plane, y - 1, x)
          return f(down / 2, (planes.padded(plane, y, x + 1) - planes.padded(plane, y, x - 1)) / 2)
        end)
      end
    end
    local function length(gy, gx)
      return math.sqrt(gy ^ 2 + gx ^ 2)
    end
    for _, shape in ipairs { SMALL[1], SMALL[4] } do
      for which, formula in ipairs { math.atan, length } do
        agrees(
          shape,
          function(x, options)
            return image.central_diff(x, which + (options.layout and 1 or 2), options)
          end,
          slopes(function(...)
            return (select(which, ...))
          end),
          SIGNED
        )
        agrees(shape, function(x, options)
          return (select(which, image.gradient_polar(x, options)))
        end, slopes(formula), with({ inexact = true }, SIGNED))
      end
    end
  end)

  it("pyramid halves each plane in turn, from the image or from a base", function()
    local input = random_planes(3, 13, 10)
    local x = gb.tensor(input, h.F64)
    local levels, based = image.pyramid(x, 6), image.pyramid(x, 2, { base = { 7, 9 } })
    assert.same({ 6, 2 }, { #levels, #based })
    for level = 1, 6 do
      assert.same(input, levels[level]:totable())
      input = map(input, function(plane)
        return planes.blur5(plane, 2)
      end)
    end
    assert.is_true(based[1]:equal(levels[2]) and based[2][3]:equal(levels[3][3]))
    assert.is_true(image.pyramid(x, 1, { base = 13 })[1]:equal(x))
    assert.is_true(image.pyramid(x, 1, { base = 4 })[1]:equal(levels[3]))
    local bytes = x:to "uint8"
    assert.is_true(image.pyramid(bytes, 3)[3]:equal(image.pyr_down(image.pyr_down(bytes))))
  end)

  it("sample reads at coordinates from 1, clamped to the image", function()
    local ys, xs = { -3, 1, 1.5, 2.25, 4.75, 5, 1e9 }, { 0.5, 1.125, 2.5, 3, 7 }
    local function nearest(plane, y, x)
      return planes.clamped(plane, math.ceil(y - 0.5), math.ceil(x - 0.5))
    end
    for mode, read in pairs { bilinear = planes.bilinear, nearest = nearest } do
      agrees(SMALL[4], function(x, options)
        return image.sample(x, gb.tensor(ys):unsqueeze(2), xs, with({ mode = mode }, options))
      end, function(plane)
        return h.matrix(#ys, #xs, function(i, j)
          return read(plane, ys[i] - 1, xs[j] - 1)
        end)
      end)
      local values = image.sample(gb.eye(2), gb.tensor { h.NAN, h.INF, -h.INF }, 2, { mode = mode })
      h.close({ h.NAN, 1, 0 }, values)
    end
    assert.same({}, image.sample(gb.eye(2), 1, 1.5):shape())
  end)

  it("sample reads a volume, given three coordinates", function()
    local slices = random_planes(3, 4, 5)
    local volume = gb.tensor(slices)
    local between = 0.75 * planes.bilinear(slices[2], 0.5, 2.75) + 0.25 * planes.bilinear(slices[3], 0.5, 2.75)
    h.close({ between, slices[1][4][1] }, image.sample(volume, { 2.25, 0 }, { 1.5, 9 }, { 3.75, 1 }))
    assert.equal(slices[2][1][4], image.sample(volume, 2.25, 1.5, 3.75, { mode = "nearest" }):item())
    local colours = gb.stack({ volume, -volume, volume, volume }, 4)
    h.close({ between, -between, between, between }, image.sample(colours, 2.25, 1.5, 3.75, INTERLEAVED))
    h.close({ between, -between, between }, image.sample(colours, 2.25, 1.5, 3.75, RGBA))
  end)

  it("pixel_classes finds the most similar diagonal neighbour", function()
    for _, case in ipairs { { 1, 5, 6 }, { 2, 10, 12 }, { 0.5, 3, 3 }, { 4, 7, 2, size = { 7, 2 } } } do
      local scale, height, width = table.unpack(case)
      local input = { random_planes(3, 5, 6, 9), random_planes(3, 5, 6, 1) }
      local expected = map(input, function(colours)
        return planes.classes(colours, scale, height, width)
      end)
      for _, dtype in ipairs { "uint8", "float64" } do
        local x = gb.tensor(input, { dtype = dtype })
        local classes = image.pixel_classes(x, scale, { size = case.size })
        assert.equal("uint8", classes:dtype())
        assert.same(expected, classes:totable())
        local mixed = image.pixel_classes(x:permute(1, 3, 4, 2), scale, with({ size = case.size }, INTERLEAVED))
        assert.same(expected, mixed:permute(1, 4, 2, 3):totable())
      end
    end
  end)

  it("decorrelate_rgb maps the colour cube into [-1, 1]", function()
    local colours = h.list(8, function(i)
      return { 255 * (i % 2), 255 * (i // 2 % 2), 255 * (i // 4 % 2) }
    end)
    local expected = map(colours, function(colour)
      local r, g, b = table.unpack(colour)
      return {
        0.004531772 * (441.3285 - 0.5525 * r - 0.5719 * g - 0.6063 * b) - 1,
        0.005369070 * (177.8115 + 0.7152 * r + 0.0483 * g - 0.6973 * b) - 1,
        0.004813808 * (206.6520 - 0.4281 * r + 0.8189 * g - 0.3823 * b) - 1,
      }
    end)
    for dtype, tolerance in pairs { uint8 = 1e-6, float64 = 1e-14 } do
      local x = gb.tensor(colours, { dtype = dtype }):reshape(2, 4, 3)
      h.close(expected, image.decorrelate_rgb(x, INTERLEAVED), tolerance)
      h.close(expected, image.decorrelate_rgb(x:permute(3, 1, 2)):permute(2, 3, 1), tolerance)
      assert.is_true(image.decorrelate_rgb(x, INTERLEAVED):abs():max() < 1.001)
    end
  end)

  -- Every function, as one of an image and options.
  local ALL = {
    image.gaussian_blur5,
    image.pyr_down,
    image.pyr_up,
    image.integral_image,
    image.gradient_polar,
    image.decorrelate_rgb,
    image.pixel_classes,
  }
  for name, arguments in pairs {
    separable_filter = { { 0.25, 1, -0.5 } },
    gaussian_filter = { 2 },
    box_filter = { 1 },
    shift = { 1.5, -1 },
    sample = { { 1.5, 2 }, 3.25 },
  } do
    ALL[#ALL + 1] = function(x, options)
      local all = { x, table.unpack(arguments) }
      all[#all + 1] = options
      return image[name](table.unpack(all))
    end
  end
  ALL[#ALL + 1] = function(x, options)
    return image.pyramid(x, 3, options)[3]
  end
  ALL[#ALL + 1] = function(x, options)
    return image.central_diff(x, options and -2 or -1, options)
  end

  it("turns RGBA into three planes", function()
    local rgba = gb.randint(0, 255, { 2, 5, 6, 4 }):to "uint8"
    local rgb = rgba[{ {}, {}, {}, { 1, 3 } }]:permute(1, 4, 2, 3):contiguous()
    for _, f in ipairs(ALL) do
      assert.is_true(f(rgba, RGBA):equal((f(rgb))))
    end
  end)

  it("gives the same results inside gb.fuse and gb.scan", function()
    local frames = gb.randint(0, 255, { 12, 3, 6, 5 }):to "float32"
    for _, f in ipairs(ALL) do
      local function step(frame)
        return f(frame * 0.5) + 1
      end
      local scanned = gb.scan(step, frames)
      for _, t in ipairs { 1, 7, 12 } do
        local expected = step(frames[t])
        assert.is_true(expected:equal(gb.fuse(step)(frames[t])) and expected:equal(scanned[t]))
      end
    end
    local moves = gb.range(-5, 6)
    assert.is_true(gb.scan(image.shift, frames, moves, -moves):equal(image.shift(frames, moves, -moves)))
  end)

  it("takes any leading axes, views and empty batches", function()
    local x = gb.randint(0, 255, { 5, 2, 3, 2, 6 }):to("float32"):permute(2, 4, 3, 5, 1)
    for _, f in ipairs(ALL) do
      assert.is_true(f(x)[{ 2, 1 }]:equal((f(x[{ 2, 1 }]:clone()))))
      assert.equal(0, #f(gb.zeros(0, 3, 4, 4)))
    end
    assert.same({ 0, 3 }, image.pyr_down(gb.zeros(0, 5)):shape())
  end)

  it("gives the type that is asked for, and float32 for other integers", function()
    local input = random_planes(1, 4, 5)[1]
    local blurred = planes.blur5(input)
    h.close(blurred, image.gaussian_blur5(gb.tensor(input, { dtype = "uint8" }), { dtype = "float32" }))
    h.close(map(h.flat(blurred), planes.byte), image.gaussian_blur5(gb.tensor(input), { dtype = "uint8" }))
    local whole = image.gaussian_blur5(gb.tensor(input, h.I64))
    assert.equal("float32", whole:dtype())
    h.close(blurred, whole)
    h.close({ 0.5, -0.5 }, image.central_diff(gb.tensor { true, true }, 1))
  end)

  it("says what is wrong", function()
    local x = gb.zeros(4, 5)
    h.fails("gb.image.pyr_down: image must be a tensor with at least 2 axes", image.pyr_down, gb.zeros(4))
    h.fails("at least 3 axes", image.pyr_up, x, INTERLEAVED)
    h.fails("image must be a tensor, got a table", image.gaussian_blur5, { { 1 } })
    h.fails("of size 4 on its last axis", image.pyr_down, gb.zeros(4, 4, 3), RGBA)
    h.fails('layout must be "planar" or "interleaved" or "rgba"', image.pyr_down, x, { layout = "hwc" })
    h.fails('unknown option "radius"', image.pyr_down, x, { radius = 1 })
    h.fails('dtype must be "float32" or "float64"', image.integral_image, x, { dtype = "uint8" })
    h.fails(
      "kernel must have an odd length, so that it has a centre, got 2",
      image.separable_filter,
      x,
      { 1, 1 }
    )
    h.fails("kernel must be a tensor with 1 axis", image.separable_filter, x, gb.ones(3, 3))
    h.fails("kernel must be a list of numbers or a vector, got 3", image.separable_filter, x, 3)
    h.fails("kernel must have at most", image.separable_filter, x, gb.ones(1):expand((1 << 22) + 1))
    h.fails("axis must be in 1..2", image.separable_filter, x, { 1 }, 0)
    h.fails("axis must not be the channels", image.central_diff, gb.zeros(2, 2, 4), 3, RGBA)
    h.fails("sigma must be positive, got 0", image.gaussian_filter, x, 0)
    h.fails("sigma must be at most", image.gaussian_filter, x, 1e30)
    h.fails("radius must be in 0..1048576, got -1", image.box_filter, x, -1)
    h.fails("depth must be in 1..64, got 0", image.pyramid, x, 0)
    h.fails("size must be a whole number or {height, width}", image.pyr_up, x, { size = { 1, 2, 3 } })
    h.fails("size must be at least 1, got 0", image.shift, x, 0, 0, { size = 0 })
    h.fails('fill must be a number or "fade"', image.shift, x, 0, 0, { fill = "wrap" })
    h.fails("at least 3x3 pixels, got 2x5", image.shift, gb.zeros(2, 5), 0, 0, { fill = "fade" })
    h.fails(
      "one for each image of a batch of shape 2, got shape 3",
      image.shift,
      gb.zeros(2, 4, 4),
      gb.zeros(3),
      0
    )
    h.fails("dy must be a number, a list or a tensor, got nil", image.shift, x, 1)
    h.fails("at least one pixel", image.sample, gb.zeros(0, 3), 1, 1)
    h.fails("broadcast", image.sample, x, { 1, 2 }, { 1, 2, 3 })
    h.fails("image must be 3 x height x width", image.decorrelate_rgb, x)
    h.fails("image must be height x width x 3", image.pixel_classes, gb.zeros(3, 4, 5), INTERLEAVED)
    h.fails("scale must be positive", image.pixel_classes, gb.zeros(3, 4, 5), 0)
  end)
end)
