local gb = require "gibbous"
local h = require "spec.support.helpers"
local ref = require "spec.support.networks"
local nn = gb.nn

local CASES = {
  { "with the defaults", { 2, 3, 6, 7 }, { 4, 3, 3, 3 }, {} },
  { "with stride and padding", { 3, 2, 9, 8 }, { 5, 2, 3, 3 }, { stride = 2, padding = 1 } },
  { "with each axis its own", { 2, 2, 7, 11 }, { 3, 2, 2, 5 }, { stride = { 1, 3 }, padding = { 0, 2 } } },
  { "in groups", { 2, 6, 5, 5 }, { 9, 2, 3, 2 }, { groups = 3, padding = 1 } },
  { "depthwise", { 2, 4, 6, 5 }, { 4, 1, 3, 3 }, { groups = 4, padding = 1 } },
  { "with a stride that skips pixels", { 2, 2, 9, 9 }, { 2, 2, 2, 2 }, { stride = 3 } },
  { "with windows wholly in the padding", { 1, 2, 3, 4 }, { 2, 2, 2, 1 }, { padding = 3 } },
  { "with one window", { 5, 3, 4, 4 }, { 2, 3, 4, 4 }, {} },
  { "over many pixels and taps", { 2, 1, 47, 45 }, { 2, 1, 4, 3 }, { padding = 1 } },
  { "with more maps than a thread makes", { 1, 9, 5, 6 }, { 11, 9, 2, 2 }, {} },
  { "on one pixel", { 1, 1, 1, 1 }, { 1, 1, 1, 1 }, {} },
  {
    "through a table that repeats and omits channels",
    { 2, 5, 5, 6 },
    { 6, 2, 3, 3 },
    { channels = { { 5, 1 }, { 1, 1 }, { 2, 5 } }, padding = 1 },
  },
}

local function compare(x_shape, w_shape, options, dtype, random, tolerance)
  local x, w = (random or ref.small)(x_shape), (random or ref.small)(w_shape)
  local y, delta, dx, dw = ref.conv2d(x, w, options, random)
  local context = table.concat(x_shape, "x") .. " with " .. table.concat(w_shape, "x")
  x, w, delta = ref.tensor(x, dtype), ref.tensor(w, dtype), ref.tensor(delta, dtype)
  ref.matches(y, nn.conv2d(x, w, options), dtype, tolerance, "y for " .. context)
  ref.matches(dx, nn.conv2d_backward_input(delta, x_shape, w, options), dtype, tolerance, "dx for " .. context)
  ref.matches(dw, nn.conv2d_backward_weight(delta, x, w_shape, options), dtype, tolerance, "dw for " .. context)
end

h.each_device("gb.nn.conv2d and its gradients", function(device)
  for _, method in ipairs(ref.methods(device)) do
    describe("by " .. method, function()
      local by = { method = method }
      -- Small integers are exact in matrix products. cuDNN may use Fourier and Winograd transforms, which round.
      local ROUNDING = method ~= "unfold" and { float32 = 2e-4, float64 = 1e-12 } or {}

      for _, case in ipairs(CASES) do
        it("match the sums " .. case[1] .. (method ~= "cudnn" and " #kernels" or ""), function()
          for _, dtype in ipairs { "float32", "float64" } do
            compare(case[2], case[3], ref.with(case[4], by), dtype, ref.small, ROUNDING[dtype])
          end
        end)
      end

      it("match the sums on random geometries", function()
        for trial = 1, 30 do
          local groups, k = math.random(3), { math.random(4), math.random(4) }
          local pad, stride = { math.random(0, 3), math.random(0, 3) }, { math.random(3), math.random(3) }
          local w, x = { groups * math.random(3), math.random(3), k[1], k[2] }, { math.random(3) }
          x[2] = groups * w[2]
          x[3], x[4] =
            math.random(math.max(1, k[1] - 2 * pad[1]), 8), math.random(math.max(1, k[2] - 2 * pad[2]), 8)
          local options = { stride = stride, padding = pad, groups = groups, method = method }
          options.workspace = method == "unfold" and math.random(0, 2 ^ math.random(16)) or nil
          local dtype = trial % 3 == 0 and "float64" or "float32"
          compare(x, w, options, dtype, ref.small, ROUNDING[dtype])
        end
      end)

      it("keep all of float32, unless TF32 is asked for", function()
        local x, w = gb.randn(8, 32, 16, 16), gb.randn(32, 32, 3, 3)
        local function results(a, b, options)
          options = ref.with(options, { padding = 1, method = method })
          return {
            nn.conv2d(a, b, options),
            nn.conv2d_backward_input(a, a, b, options),
            nn.conv2d_backward_weight(a, a, b, options),
          }
        end
        local full, short = results(x, w, {}), results(x, w, { precision = "tf32" })
        for i, exact in ipairs(results(x:to "float64", w:to "float64", {})) do
          assert.is_true((full[i] - exact):norm2() <= 5e-6 * exact:norm2()) -- TF32 would be near 3e-4
          assert.is_true((short[i] - exact):norm2() <= 5e-3 * exact:norm2())
        end
      end)

      it("give the same bits every time, wherever the operands start", function()
        local options = { padding = 1, method = method }
        local x, w = gb.randn(16, 8, 19, 19), gb.randn(8, 8, 3, 3)
        local shifted = gb.empty(x:numel() + 1)[{ { 2, -1 } }]:reshape(x:shape()):copy_(x)
        for _, images in ipairs { x, x, shifted } do
          assert.is_true(gb.equal(nn.conv2d(x, w, options), nn.conv2d(images, w, options)))
          assert.is_true(
            gb.equal(
              nn.conv2d_backward_input(x, x, w, options),
              nn.conv2d_backward_input(images, x, w, options)
            )
          )
          assert.is_true(
            gb.equal(
              nn.conv2d_backward_weight(x, x, w, options),
              nn.conv2d_backward_weight(images, images, w, options)
            )
          )
        end
      end)

      it("say which way they ran #kernels", function()
        local x, w, y = gb.ones(2, 2, 4, 4), gb.ones(2, 2, 4, 4), gb.ones(2, 2, 1, 1)
        local step = gb.fuse(function()
          return nn.conv2d_backward_weight(nn.conv2d(x, w, by), nn.conv2d_backward_input(y, x, w, by), w, by)
        end)
        h.close(gb.full(w:shape(), 128), step(), ROUNDING.float32)
        for _, name in ipairs { "conv2d", "conv2d_backward_input", "conv2d_backward_weight" } do
          assert.truthy(step:explain():find(name .. " by " .. (method == "auto" and "sums" or method), 1, true))
        end
      end)
    end)
  end

  it("take the device's method by default, for many filters", function()
    local step = gb.fuse(nn.conv2d)
    step(gb.ones(2, 2, 4, 4), gb.ones(17, 2, 1, 1))
    assert.truthy(step:explain():find("conv2d by " .. nn.conv2d_method(), 1, true))
    assert.equal("unfold", nn.conv2d_method "cpu")
    if nn.conv2d_method() == "unfold" then
      h.fails("cannot use cuDNN: ", nn.conv2d, gb.ones(3, 3), gb.ones(2, 2), { method = "cudnn" })
    end
  end)

  it("work in tiles of several images, of rows, of parts of a row and of one window #kernels", function()
    local window_bytes = (4 * 3 * 2 + 6) * 4
    for _, windows in ipairs { 100, 42, 17, 4, 0 } do -- of an image's 7 × 6
      local options = { groups = 2, stride = { 1, 2 }, padding = { 1, 2 }, method = "unfold" }
      compare(
        { windows > 4 and 5 or 1, 4, 7, 9 },
        { 6, 2, 3, 2 },
        ref.with(options, { workspace = windows * window_bytes }),
        "float32"
      )
    end
  end)

  it("share enough work among threads", function()
    compare({ 4, 4, 24, 23 }, { 2, 4, 3, 3 }, { padding = 1, method = "unfold" }, "float64", ref.normal, 1e-12)
  end)

  it("stay inside the workspace #process", function()
    local code = [[
      local x, w = gb.ones(1, 2, 400, 400), gb.ones(1, 2, 9, 9) -- 104 MB if unfolded whole
      local options = { padding = 4, workspace = 1 << 20 }
      local y = gb.nn.conv2d(x, w, options)
      local dx = gb.nn.conv2d_backward_input(y, x, w, options)
      local dw = gb.nn.conv2d_backward_weight(x[{ {}, { 1, 1 } }], x, w, options)
      print(y[{ 1, 1, 200, 200 }], dx[{ 1, 2, 200, 200 }], dw[{ 1, 1, 5, 5 }], gb.counters().bytes_peak)]]
    local output = h.gibbous(("--device %s -e %s"):format(device, h.quote(code)))
    local y, dx, dw, peak = output:match "^(%S+)\t(%S+)\t(%S+)\t(%d+)\n$"
    h.close({ 162, 162 * 81, 160000 }, { tonumber(y), tonumber(dx), tonumber(dw) }, 1e-5, 1, output)
    assert.is_true(tonumber(peak) <= 5 << 20, output)
  end)

  it("work again after a shutdown", function()
    for _ = 1, 2 do
      h.close({ 8, 8, 8, 8 }, nn.conv2d(gb.ones(2, 3, 3), gb.ones(2, 2, 2)), 1e-5)
      gb.shutdown()
    end
  end)

  it("take any suffix of the axes", function()
    local x, w = gb.randn(1, 1, 5, 6), gb.randn(1, 1, 2, 3)
    local y = nn.conv2d(x, w)
    for _, case in ipairs {
      { x[1], w, { 1, 4, 4 } },
      { x[1][1], w, { 1, 4, 4 } },
      { x[1][1], w[1], { 4, 4 } },
      { x[1][1], w[1][1], { 4, 4 } },
      { x, w[1][1], { 1, 1, 4, 4 } },
    } do
      local part = nn.conv2d(case[1], case[2])
      assert.same(case[3], part:shape())
      h.close(y, part)
      assert.same(case[1]:shape(), nn.conv2d_backward_input(part, case[1], case[2]):shape())
      assert.same(case[2]:shape(), nn.conv2d_backward_weight(part, case[1], case[2]):shape())
    end
  end)

  it("convert views and other types, and read a table of channels from a tensor", function()
    local x, w = ref.small { 2, 3, 4, 5 }, ref.small { 2, 2, 2, 2 }
    local y = ref.conv2d(x, w, { channels = { { 3, 1 } } })
    local stored = ref.tensor(x, "int32"):permute(2, 3, 4, 1):contiguous() -- (C, H, W, N)
    for dtype, channels in pairs { float32 = gb.tensor({ { 3, 1 } }, h.I64), float64 = { { -1, 1 } } } do
      ref.matches(
        y,
        nn.conv2d(stored:permute(4, 1, 2, 3), ref.tensor(w, dtype), { channels = channels }),
        dtype,
        2e-4
      )
    end
  end)

  it("give zeros for empty sums, and nothing for no images", function()
    local none, w = gb.zeros(0, 2, 4, 4), gb.ones(3, 2, 2, 2)
    assert.same({ 0, 3, 3, 3 }, nn.conv2d(none, w):shape())
    ref.matches(ref.array { 3, 2, 2, 2 }, nn.conv2d_backward_weight(gb.zeros(0, 3, 3, 3), none, w), "float32")
    ref.matches(ref.array { 1, 3, 3, 3 }, nn.conv2d(gb.zeros(1, 0, 4, 4), gb.zeros(3, 0, 2, 2)), "float32")
  end)

  it("refuse what does not fit, and say why", function()
    local x, w = gb.zeros(2, 4, 5, 6), gb.zeros(6, 4, 3, 3)
    h.fails(
      "gb.nn.conv2d: the window must fit in the image and its padding, got a 8x3 window for a 5x6 image with padding 1",
      nn.conv2d,
      x,
      gb.zeros(1, 4, 8, 3),
      { padding = 1 }
    )
    h.fails("w must have as many channels as x, 4, got 3", nn.conv2d, x, gb.zeros(1, 3, 3, 3))
    h.fails("x must be (N, C, H, W) or a suffix of that, got shape 1x2x4x5x6", nn.conv2d, x:unsqueeze(1), w)
    h.fails("w must be a tensor with at least 2 axes", nn.conv2d, x, gb.zeros(3))
    h.fails("a filter must have at least 1 row and 1 column", nn.conv2d, x, gb.zeros(1, 4, 0, 3))
    for text, options in pairs {
      ["groups must divide the 4 channels of x, got 3"] = { groups = 3 },
      ["groups must divide the 6 filters of w, got 4"] = { groups = 4 },
      ["w must have as many channels as a group of x, 2, got 4"] = { groups = 2 },
      ["groups must be at least 1, got 0"] = { groups = 0 },
      ["stride must be at least 1, got 0"] = { stride = 0 },
      ["stride must be a number or {rows, columns}"] = { stride = { 1, 1, 1 } },
      ["padding must be at least 0, got -1"] = { padding = { 0, -1 } },
      ["padding must be a whole number"] = { padding = "same" },
      ["a column for each channel of w, 1x4, got 1x2"] = { channels = { { 1, 2 } } },
      ["a column for each channel of w, 2x4, got 1x4"] = { channels = { { 1, 2, 3, 4 } }, groups = 2 },
      ["an entry of channels must be in 1..4, or negative from the end, got 0"] = {
        channels = { { 0, 1, 2, 3 } },
      },
      ["channels must be a tensor or a list of lists"] = { channels = { 1, 2, 3, 4 } },
      ['precision must be "float32" or "tf32"'] = { precision = "half" },
      ['method must be "auto" or "cudnn" or "unfold"'] = { method = "fft" },
      ['unknown option "pad"'] = { pad = 1 },
    } do
      h.fails(text, nn.conv2d, x, w, options)
    end
    h.fails("index", nn.conv2d, x, w, { channels = gb.tensor({ { 1, 2, 3, 5 } }, h.I64) })
    h.fails(
      "delta must have the shape of the forward result, 2x6x3x4, got 2x4x5x6",
      nn.conv2d_backward_input,
      x,
      x,
      w
    )
    h.fails("w must be a tensor or a shape, with at least 2 axes, got 3", nn.conv2d_backward_weight, x, x, 3)
    if device ~= "cpu" then
      h.fails("tensors must be on one device", nn.conv2d, x, w:to "cpu")
    end
  end)
end)
