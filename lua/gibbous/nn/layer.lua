-- What the layers share: their windows, the checks of their arguments, and blending.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local layer = { BLEND = "out, alpha, beta", LARGEST = (1 << 31) - 1 }

---For rows and for columns: the image's size, the window's, the stride, the padding, and the count of windows.
---@alias gibbous.nn.Windows integer[][]

---One value for both axes, or a list of two.
---@param value any
---@param what string
---@param rule fun(value: any, what: string): number
---@return number[]
function layer.both(value, what, rule)
  if type(value) ~= "table" then
    return { rule(value, what), (rule(value, what)) }
  elseif #value ~= 2 or next(value, (next(value, (next(value))))) then
    core.expected(value, what, "a number or {rows, columns}")
  end
  return { rule(value[1], what), rule(value[2], what) }
end

---@param value any
---@param what string
---@param least integer
---@return integer[]
function layer.pair(value, what, least)
  return layer.both(value, what, function(n)
    return check.integer(check.integer(n, what, least), what, least, layer.LARGEST)
  end)
end

---The shape of an argument whose elements are not needed, so that it may be given as a shape.
---@param value any
---@param what string
---@param least integer axes
---@return integer[]
function layer.shape(value, what, least)
  if gb.is_tensor(value) then
    return check.ndim(value, what, least, true):shape()
  elseif type(value) ~= "table" or #value < least then
    core.expected(value, what, ("a tensor or a shape, with at least %d axes"):format(least))
  end
  local shape = {}
  for axis = 1, #value do
    shape[axis] = check.integer(value[axis], "a size of " .. what, 0)
  end
  return shape
end

---@param shape integer[]
function layer.not_empty(shape)
  if shape[#shape - 1] == 0 or shape[#shape] == 0 then
    check.fail("an image must have at least 1 row and 1 column, got shape %s", check.describe(shape))
  end
end

---`shape` with other sizes on its last two axes.
---@param shape integer[]
---@param rows integer
---@param columns integer
---@return integer[]
function layer.resized(shape, rows, columns)
  return shapes.splice(shape, #shape - 1, #shape, { rows, columns })
end

---The windows that fit in the padded images, and the shape with one value for each.
---@param shape integer[]
---@param window integer[]
---@param stride integer[]
---@param padding integer[]
---@return gibbous.nn.Windows
---@return integer[]
function layer.windows(shape, window, stride, padding)
  local size, windows = { shape[#shape - 1], shape[#shape] }, {}
  for axis = 1, 2 do
    local room = size[axis] + 2 * padding[axis] - window[axis]
    if room < 0 then
      check.fail(
        "the window must fit in the image and its padding, got a %s window for a %s image with padding %s",
        check.describe(window),
        check.describe(size),
        padding[1] == padding[2] and padding[1] or check.describe(padding)
      )
    end
    windows[axis] = { size[axis], window[axis], stride[axis], padding[axis], room // stride[axis] + 1 }
  end
  return windows, layer.resized(shape, windows[1][5], windows[2][5])
end

---A tensor that must have the shape of the forward result.
---@param value any
---@param shape integer[]
---@param what? string delta
---@return gibbous.Tensor
function layer.delta(value, shape, what)
  local wanted, got = check.describe(shape), check.describe(check.tensor(value, what or "delta"):shape())
  if got ~= wanted then
    check.fail("%s must have the shape of the forward result, %s, got %s", what or "delta", wanted, got)
  end
  return value
end

---@param x gibbous.Tensor
---@param other? gibbous.Tensor
---@return gibbous.Tensor x as float64 if either is, else as float32
function layer.real(x, other)
  return x:to(check.float_dtype(x, other))
end

---Delivers a new result as the options out, alpha and beta ask.
---@param result gibbous.Tensor
---@param options table
---@return gibbous.Tensor
function layer.blend(result, options)
  if options.out == nil and options.alpha == nil and options.beta == nil then
    return result
  end
  return core.blend(result, nil, options)
end

return layer
