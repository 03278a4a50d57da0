-- What every layer must do to be trained with: have the right gradient, blend, fuse and scan.
local gb = require "gibbous"
local h = require "spec.support.helpers"
local ref = require "spec.support.networks"
local nn = gb.nn

local SHAPE = { 2, 4, 5, 5 }

-- A layer is its name, forward(x, options), and if it has one backward(delta, x, options). `blends` says
-- whether forward does.
local function layer(name, options, ...)
  local parameters = { ... }
  local function arguments(more)
    return table.unpack(ref.with(parameters, { [#parameters + 1] = options and ref.with(options, more or {}) }))
  end
  return {
    name = name
      .. (options and (options.op and " by " .. options.op or options.blocked and " in blocks") or ""),
    blends = name == "subsample" or name == "blur1d",
    forward = function(x, more)
      return nn[name](x, arguments(more))
    end,
    backward = nn[name .. "_backward"] and function(delta, x, more)
      return nn[name .. "_backward"](delta, x, arguments(more))
    end,
  }
end

local function convolutions(layers, name, options, device)
  local function fixed(shape)
    return gb.empty(shape, { dtype = "float64", device = device }):sequence_(1, 0.7):sin()
  end
  local w, images = fixed { 4, 2, 3, 2 }, fixed { 2, options.channels and 4 or 8, 6, 7 }
  local for_w = options.channels and ref.with(options, { channels = { { 4, 1, 1, 3 }, { 2, 2, 4, 1 } } })
    or options
  layers[#layers + 1] = {
    name = name .. " as a function of x",
    blends = true,
    forward = function(x, more)
      return nn.conv2d(x, w, ref.with(options, more or {}))
    end,
    backward = function(delta, x, more)
      return nn.conv2d_backward_input(delta, x, w, ref.with(options, more or {}))
    end,
  }
  layers[#layers + 1] = {
    name = name .. " as a function of w",
    forward = function(filters)
      return nn.conv2d(images, filters, for_w)
    end,
    backward = function(delta, filters, more)
      return nn.conv2d_backward_weight(delta, images, filters, ref.with(for_w, more or {}))
    end,
  }
end

local function all_layers(device)
  local layers = {
    layer("max_pool2d", { stride = 2, padding = 1 }, 3),
    layer("avg_pool2d", { stride = 2, padding = 1 }, 3),
    layer("response_norm", {}, { 2, 3 }, 0.4, 0.75),
    layer("contrast_norm", {}, { 2, 3 }, 0.4, 0.75),
    layer("cross_channel_norm", {}, 2, 0.4, 0.75),
    layer("cross_channel_norm", { blocked = true }, 3, 0.4, 0.75),
    layer("subsample", { start = 2 }, 2),
    layer("group_reduce", { op = "norm", eps = 0.1 }, 2, 2),
    layer("group_reduce", { op = "max" }, 2, 2),
    layer("group_reduce", { op = "sum_squares" }, 2, 2),
    layer("group_reduce", { op = "first" }, 2, 2),
    layer("group_reduce", { op = "mean" }, 2, 2),
    layer("blur1d", {}, { 1, 2, 4 }, -2),
    layer("crop", nil, 2, 1, 3, 4),
    layer("resize_bilinear", {}, { 3, 8 }),
    layer("renorm", {}, 9),
  }
  for _, method in ipairs(ref.methods(device)) do
    convolutions(
      layers,
      "conv2d by " .. method,
      { stride = { 2, 1 }, padding = 1, groups = 2, method = method },
      device
    )
  end
  convolutions(layers, "conv2d with a table", { channels = { { 4, 1 }, { 1, 2 } } }, device)
  return layers
end

h.each_device("the layer", function(device)
  for _, f in ipairs(all_layers(device)) do
    local function both_ways(x)
      local y = f.forward(x)
      return y, f.backward and f.backward(y, x) or y
    end

    if f.backward then
      it(f.name .. " has the gradient that finite differences give", function()
        local x, step = ref.normal(SHAPE), 1e-6
        local delta = ref.normal(f.forward(ref.tensor(x, "float64")):shape())
        local function loss(i, change)
          local moved, sum = ref.with(x, { [i] = x[i] + change }), 0
          for o, y in ipairs(h.flat(f.forward(ref.tensor(moved, "float64")))) do
            sum = sum + y * delta[o]
          end
          return sum
        end
        local slopes = ref.array(SHAPE, function(i)
          return (loss(i, step) - loss(i, -step)) / (2 * step)
        end)
        -- A loss of up to 100 is rounded by 1e-14, and that is divided by the step.
        ref.matches(slopes, f.backward(ref.tensor(delta, "float64"), ref.tensor(x, "float64")), "float64", 1e-7)
      end)
    end

    if f.backward or f.blends then
      it(f.name .. " blends", function()
        local x = gb.randn(SHAPE, h.F64)
        local delta = f.forward(x)
        local function check(run)
          local result, old = h.flat(run {}), gb.randn(run({}):shape(), h.F64)
          local out, before = old:t():contiguous():t(), h.flat(old)
          assert.is_true(rawequal(out, run { out = out, alpha = 0.5, beta = -2 }))
          h.close(
            h.list(#result, function(i)
              return 0.5 * result[i] - 2 * before[i]
            end),
            out
          )
          h.close(result, run { out = old:fill_(h.NAN) })
          h.close(result, run { alpha = -1 } * -1)
          h.fails("beta scales the old contents of out", run, { beta = 1 })
          h.fails("out must have shape", run, { out = gb.zeros(1) })
        end
        if f.blends then
          check(function(options)
            return (f.forward(x, options))
          end)
        end
        if f.backward then
          check(function(options)
            return (f.backward(delta, x, options))
          end)
          local gradient = f.backward(delta, x)
          h.close(x + gradient, f.backward(delta, x, { out = x, beta = 1 }))
        end
      end)
    end

    it(f.name .. " works in gb.fuse and gb.scan", function()
      local xs, fused = gb.randn(12, SHAPE[1], SHAPE[2], SHAPE[3], SHAPE[4], h.F64), gb.fuse(both_ways)
      local scanned = { gb.scan(both_ways, xs) }
      for t, x in xs:rows() do
        for i, alone in ipairs { both_ways(x) } do
          h.close(alone, select(i, fused(x)), 1e-14)
          h.close(alone, scanned[i][t], 1e-14)
        end
      end
    end)
  end

  for _, method in ipairs(ref.methods(device)) do
    it("conv2d by " .. method .. " learns in a scan as it does in a loop", function()
      local xs, goal, options = gb.randn(300, 3, 5, 5), gb.randn(3, 3, 3, 3), { padding = 1, method = method }
      local function rule(w)
        local learn = ref.with(options, { out = w, alpha = -0.01, beta = 1 })
        return function(x)
          nn.conv2d_backward_weight(nn.conv2d(x, w, options) - nn.conv2d(x, goal, options), x, w, learn)
          nn.renorm_(w, 100)
        end
      end
      local scanned, looped = gb.zeros_like(goal), gb.zeros_like(goal)
      gb.scan(rule(scanned), xs)
      for _, x in xs:rows() do
        rule(looped)(x)
      end
      h.close(looped, scanned, 1e-5)
      h.close(goal, scanned, 1e-3)
    end)
  end
end)

h.each_device("the script convnet #process", function(device)
  it("learns, and has help", function()
    local command = ("--device %s scripts/convnet.lua "):format(device)
    local output = h.gibbous(
      command .. "--images 3000 --tests 500 --filters 4 --epochs 2 --batch 32 --data " .. h.quote(h.fashion)
    )
    local before, after = output:match "^[%w ]+: (%S+) %-> (%S+)\n$"
    assert.is_true(before and tonumber(before) < 0.3 and tonumber(after) > 0.75, output)
    assert.truthy(h.gibbous(command .. "--help"):find "%-%-seed")
  end)
end)
