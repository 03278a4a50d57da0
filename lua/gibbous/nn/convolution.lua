-- Convolution and its two gradients. A channel table is a gather in front of a grouped convolution.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local layer = require "gibbous.nn.layer"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local OPTIONS = "stride, padding, groups, channels, precision, method, workspace, " .. layer.BLEND
local WORKSPACE = 1 << 30

local convolution = {}

---@class gibbous.nn.Geometry
---@field x integer[] (N, C, H, W), as the caller has it
---@field gathered integer[] the same, as the filters see it
---@field w integer[] (F, C/groups, rows, columns)
---@field y integer[] with as many axes as the caller sees
---@field groups integer
---@field channels? gibbous.Tensor the table, flat
---@field windows gibbous.nn.Windows
---@field options table

---@param shape integer[]
---@param what string
---@param axes string
---@return integer[]
local function four_axes(shape, what, axes)
  if #shape > 4 then
    check.fail("%s must be %s or a suffix of that, got shape %s", what, axes, check.describe(shape))
  end
  return shapes.splice({ 1, 1, 1, 1 }, 5 - #shape, 4, shape)
end

---A list's entries are checked here, and a tensor's by the kernel that reads them.
---@param channels any
---@param count integer
---@param beside gibbous.Tensor
---@return gibbous.Tensor
local function check_table(channels, count, beside)
  if not gb.is_tensor(channels) then
    for _, row in ipairs(type(channels) == "table" and channels or { channels }) do
      if type(row) ~= "table" then
        core.expected(channels, "channels", "a tensor or a list of lists, with a row for each group")
      end
      for _, channel in ipairs(row) do
        if check.integer(channel, "an entry of channels") == 0 or channel > count or channel < -count then
          core.expected(channel, "an entry of channels", ("in 1..%d, or negative from the end"):format(count))
        end
      end
    end
  end
  return check.ndim(check.indices(channels, beside), "channels", 2)
end

---@param x integer[]
---@param w integer[]
---@param beside gibbous.Tensor
---@param options table
---@return integer groups
---@return gibbous.Tensor? channels
local function check_groups(x, w, beside, options)
  local channels = options.channels ~= nil and check_table(options.channels, x[2], beside) or nil
  local groups = check.integer(options.groups or channels and #channels or 1, "groups", 1)
  if channels and (#channels ~= groups or channels:size(2) ~= w[2]) then
    check.fail(
      "channels must have a row for each group and a column for each channel of w, %dx%d, got %s",
      groups,
      w[2],
      check.describe(channels:shape())
    )
  elseif not channels and x[2] % groups ~= 0 then
    check.fail("groups must divide the %d channels of x, got %d", x[2], groups)
  elseif w[1] % groups ~= 0 then
    check.fail("groups must divide the %d filters of w, got %d", w[1], groups)
  elseif not channels and w[2] * groups ~= x[2] then
    check.fail(
      "w must have as many channels as %s, %d, got %d (w is F x C x rows x columns)",
      groups == 1 and "x" or "a group of x",
      x[2] // groups,
      w[2]
    )
  end
  return groups, channels and channels:flatten()
end

---@param x_shape integer[]
---@param w_shape integer[]
---@param beside gibbous.Tensor an operand, for its device
---@param options any
---@return gibbous.nn.Geometry
local function measure(x_shape, w_shape, beside, options)
  options = check.options(options, OPTIONS)
  local x, w = four_axes(x_shape, "x", "(N, C, H, W)"), four_axes(w_shape, "w", "(F, C, rows, columns)")
  if w[3] == 0 or w[4] == 0 then
    check.fail("a filter must have at least 1 row and 1 column, got shape %s", check.describe(w_shape))
  end
  local groups, channels = check_groups(x, w, beside, options)
  local stride, padding =
    layer.pair(options.stride or 1, "stride", 1), layer.pair(options.padding or 0, "padding", 0)
  local windows, y = layer.windows({ x[1], w[1], x[3], x[4] }, { w[3], w[4] }, stride, padding)
  return {
    x = x,
    gathered = { x[1], groups * w[2], x[3], x[4] },
    w = w,
    y = table.move(y, 5 - math.max(#x_shape, #w_shape - 1), 4, 1, {}),
    groups = groups,
    channels = channels,
    windows = windows,
    options = options,
  }
end

---@param g gibbous.nn.Geometry
---@param x gibbous.Tensor
---@return gibbous.Tensor
local function gather(g, x)
  return g.channels and x:reshape(g.x):index_select(g.channels, 2) or x
end

---@param g gibbous.nn.Geometry
---@param result "x"|"w"|"y"
---@param a gibbous.Tensor the one after the result in the cycle x, w, y
---@param b gibbous.Tensor the one after that
---@param shape integer[]
---@return gibbous.Tensor
local function convolve(g, result, a, b, shape)
  local options = g.options
  local workspace = check.integer(options.workspace or WORKSPACE, "workspace", 0)
  local tf32 = check.choice(options.precision, "precision", { "float32", "tf32" }) == "tf32"
  local method = check.choice(options.method, "method", { "auto", "cudnn", "unfold" })
  local sizes = { g.x[1], g.gathered[2], g.w[1], g.groups, workspace }
  return core.convolve(result, a, b, shape, g.windows, sizes, tf32, method)
end

---@param x gibbous.Tensor
---@param w gibbous.Tensor
---@param options? gibbous.nn.ConvOptions
---@return gibbous.Tensor
function convolution.conv2d(x, w, options)
  local g = measure(check.ndim(x, "x", 2, true):shape(), check.ndim(w, "w", 2, true):shape(), x, options)
  return layer.blend(convolve(g, "y", gather(g, x), w, g.y), g.options)
end

---@param delta gibbous.Tensor
---@param x gibbous.Tensor|integer[]
---@param w gibbous.Tensor
---@param options? gibbous.nn.ConvOptions
---@return gibbous.Tensor
function convolution.conv2d_backward_input(delta, x, w, options)
  local shape = layer.shape(x, "x", 2)
  local g = measure(shape, check.ndim(w, "w", 2, true):shape(), w, options)
  local dx = convolve(g, "x", w, layer.delta(delta, g.y), g.channels and g.gathered or shape)
  if g.channels then
    dx =
      gb.zeros(g.x, { dtype = dx:dtype(), device = dx:device() }):index_add_(g.channels, dx, 2):reshape(shape)
  end
  return layer.blend(dx, g.options)
end

---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param w gibbous.Tensor|integer[]
---@param options? gibbous.nn.ConvOptions
---@return gibbous.Tensor
function convolution.conv2d_backward_weight(delta, x, w, options)
  local shape = layer.shape(w, "w", 2)
  local g = measure(check.ndim(x, "x", 2, true):shape(), shape, x, options)
  return layer.blend(convolve(g, "w", layer.delta(delta, g.y), gather(g, x), shape), g.options)
end

---@param device? string
---@return "cudnn"|"unfold"
function convolution.conv2d_method(device)
  return core.has_cudnn(device == nil and gb.device() or device) and "cudnn" or "unfold"
end

return convolution
