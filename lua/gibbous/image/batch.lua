-- Brings images of any layout and type to one form, and results back to the caller's.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

---@class gibbous.image.Input
---@field source gibbous.Tensor the caller's tensor, or for "rgba" a view of its three planes
---@field layout string
---@field dtype gibbous.Dtype of the result
---@field real gibbous.Dtype what to compute in

---@class gibbous.image.Batch: gibbous.image.Input
---@field pixels gibbous.Tensor count × height × width × channels; planes have one channel, and count as images
---@field leading integer[] the sizes that `count` stands for
---@field stored gibbous.Dtype what a routine reads and writes

local batch = {}

local LAYOUTS = { "planar", "interleaved", "rgba" }
local PIXELS, FLOATS = { "float32", "float64", "uint8" }, { "float32", "float64" }

---@param x any
---@param options table checked, with `layout` and `dtype`
---@param axes integer how many spatial axes it needs
---@param signed? boolean whether the result needs a float type
---@return gibbous.image.Input
function batch.input(x, options, axes, signed)
  local layout = check.choice(options.layout, "layout", LAYOUTS)
  check.ndim(x, "image", layout == "planar" and axes or axes + 1, true)
  if layout == "rgba" then
    if x:size(-1) ~= 4 then
      core.expected(x, "image", 'of size 4 on its last axis for the layout "rgba"')
    end
    x = core.narrow(x, -1, 1, 3)
    for axis = -1, -axes, -1 do
      x = x:transpose(axis, axis - 1)
    end
  end
  local own = not signed and x:dtype() == "uint8" and "uint8" or check.float_dtype(x)
  local dtype = options.dtype == nil and own
    or check.choice(options.dtype, "dtype", signed and FLOATS or PIXELS)
  return {
    source = x,
    layout = layout,
    dtype = dtype,
    real = dtype == "float64" and dtype or check.working_dtype(x),
  }
end

---@param x any
---@param options table
---@param axes? integer 2. The first of three is merged into the height
---@param signed? boolean
---@return gibbous.image.Batch
function batch.of(x, options, axes, signed)
  local images = batch.input(x, options, axes or 2, signed) --[[@as gibbous.image.Batch]]
  local shape = images.source:shape()
  local channels = images.layout == "interleaved" and table.remove(shape) or 1
  local leading = #shape - (axes or 2)
  local count, height = shapes.product(shape, 1, leading), shapes.product(shape, leading + 1, #shape - 1)
  images.pixels = images.source:reshape(count, height, shape[#shape], channels)
  images.leading = table.move(shape, 1, leading, 1, {})
  images.stored = images.dtype == images.source:dtype() and images.dtype or images.real
  return images
end

---@param images gibbous.image.Input
---@param values gibbous.Tensor
---@return gibbous.Tensor values in the result's type
function batch.cast(images, values)
  return (images.dtype == "uint8" and check.is_float(values) and values:round() or values):to(images.dtype)
end

---@param images gibbous.image.Batch
---@param pixels gibbous.Tensor count × … × channels
---@param sizes? integer[] of the axes between, by default a height and a width as they are
---@return gibbous.Tensor result in the caller's layout and type
function batch.finish(images, pixels, sizes)
  local shape = shapes.splice(
    images.leading,
    #images.leading + 1,
    #images.leading,
    sizes or { pixels:size(2), pixels:size(3) }
  )
  shape[#shape + 1] = images.layout == "interleaved" and pixels:size(-1) or nil
  return batch.cast(images, pixels):reshape(shape)
end

---@param value any one number for both, or { height, width }
---@param what string
---@return integer height
---@return integer width
function batch.size(value, what)
  if type(value) == "table" and #value ~= 2 then
    core.expected(value, what, "a whole number or {height, width}")
  end
  local sides = type(value) == "table" and value or { value, value }
  return check.integer(sides[1], what, 1), check.integer(sides[2], what, 1)
end

---A number, a list or a tensor, as a tensor beside the images.
---@param images gibbous.image.Input
---@param value any
---@param what string
---@param dtype gibbous.Dtype
---@return gibbous.Tensor
function batch.operand(images, value, what, dtype)
  local placement = { dtype = dtype, device = images.source:device() }
  if type(value) == "number" then
    return gb.full({}, check.finite(value, what), placement)
  elseif type(value) == "table" then
    return gb.tensor(value, placement)
  elseif not gb.is_tensor(value) then
    core.expected(value, what, "a number, a list or a tensor")
  end
  check.together(images.source, value)
  return value:to(dtype)
end

return batch
