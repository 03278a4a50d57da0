-- gb.fft: checks the arguments, and shows an axis of any tensor as lines for fft/lines.lua.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local lines = require "gibbous.fft.lines"
local shapes = require "gibbous.support.shapes"
local window = require "gibbous.tensor.window"
local gb = core.gb

local LONGEST = 1 << 40
local LARGEST_CPU_PLANE = 64 * 64 -- past the first cache, FFTW's own plans for planes are slower than two passes

local fft = {}

---@param re any
---@param im any nil for a real tensor
---@param what string the first one's name
---@param ndim integer the least
---@return gibbous.Tensor re in the type to compute in
---@return gibbous.Tensor? im
---@return gibbous.Dtype dtype of the result
local function check_parts(re, im, what, ndim)
  local working = check.working_dtype(check.ndim(re, what, ndim, true))
  if not im then
    return re:to(working), nil, check.float_dtype(re)
  end
  check.together(re, check.tensor(im, "im"))
  if not re:same_shape(im) then
    check.fail("re and im must have one shape, got %s and %s", check.describe(re:shape()), check.describe(im:shape()))
  end
  working = working == "float64" and working or check.working_dtype(im)
  return re:to(working), im:to(working), check.float_dtype(re, im)
end

---@param x gibbous.Tensor
---@param axis integer
---@return integer
local function length_along(x, axis)
  if x:size(axis) == 0 then
    check.fail("needs at least 1 value along axis %d, got shape %s", axis, check.describe(x:shape()))
  end
  return x:size(axis)
end

---@param norm any
---@param count integer of the values that one transform takes
---@param inverse boolean
---@return number
local function scale_for(norm, count, inverse)
  norm = check.choice(norm, "norm", { "backward", "ortho", "forward" })
  if norm == "ortho" then
    return 1 / math.sqrt(count)
  end
  return inverse == (norm == "backward") and 1 / count or 1
end

---@param x gibbous.Tensor
---@param options any
---@param inverse boolean
---@param usual_length? fun(given: integer): integer
---@return integer axis
---@return gibbous.fft.How
local function check_options(x, options, inverse, usual_length)
  options = check.options(options, "n, axis, norm")
  local axis = check.axis(options.axis or -1, x:ndim())
  local given = length_along(x, axis)
  local n = check.integer(options.n or usual_length and usual_length(given) or given, "n", 1, LONGEST)
  return axis, { n = n, scale = scale_for(options.norm, n, inverse), inverse = inverse }
end

---@param x gibbous.Tensor
---@param axis integer
---@return gibbous.Tensor
local function to_lines(x, axis)
  local shape = x:shape()
  if axis == #shape then
    return x:reshape(1, shapes.product(shape, 1, axis - 1), shape[axis])
  end
  return x:reshape(shapes.around(shape, axis)):transpose(2, 3)
end

---@param result gibbous.Tensor lines
---@param like gibbous.Tensor what they were made from
---@param axis integer
---@param dtype gibbous.Dtype
---@return gibbous.Tensor
local function from_lines(result, like, axis, dtype)
  local shape = like:shape()
  shape[axis] = result:size(3)
  return (axis == #shape and result or result:transpose(2, 3)):reshape(shape):to(dtype)
end

---All the bins. The inverse transform of real values is the conjugate of their forward one.
---@param re gibbous.Tensor lines
---@param im? gibbous.Tensor
---@param how gibbous.fft.How
---@return gibbous.Tensor re
---@return gibbous.Tensor im
local function whole_transform(re, im, how)
  if im then
    return lines.fft(re, im, how)
  end
  how.whole = true
  re, im = lines.rfft(re, how)
  return re, how.inverse and 0 - im or im
end

---@param inverse boolean
---@return function
local function along_an_axis(inverse)
  return function(re, im, options)
    local dtype
    re, im, dtype = check_parts(re, im, "re", 1)
    local axis, how = check_options(re, options, inverse)
    local new_re, new_im = whole_transform(to_lines(re, axis), im and to_lines(im, axis), how)
    return from_lines(new_re, re, axis, dtype), from_lines(new_im, re, axis, dtype)
  end
end

fft.fft, fft.ifft = along_an_axis(false), along_an_axis(true)

---@param inverse boolean
---@return function
local function of_planes(inverse)
  return function(re, im, options)
    local dtype
    re, im, dtype = check_parts(re, im, "re", 2)
    local shape, ndim = re:shape(), re:ndim()
    local height, width = length_along(re, ndim - 1), length_along(re, ndim)
    local scale = scale_for(check.options(options, "norm").norm, height * width, inverse)
    if width == 1 then -- a column has the transform of a row
      height, width = 1, height
    end
    local planes = { shapes.product(shape, 1, ndim - 2), height, width }
    local how = { n = width, scale = scale, inverse = inverse }
    how.planes = re:device() ~= "cpu" or height * width <= LARGEST_CPU_PLANE
    local new_re, new_im = whole_transform(re:reshape(planes), im and im:reshape(planes), how)
    if not how.planes then
      new_re, new_im = lines.fft(new_re:transpose(2, 3), new_im:transpose(2, 3), { n = height, inverse = inverse })
      new_re, new_im = new_re:transpose(2, 3), new_im:transpose(2, 3)
    end
    return new_re:reshape(shape):to(dtype), new_im:reshape(shape):to(dtype)
  end
end

fft.fft2, fft.ifft2 = of_planes(false), of_planes(true)

---@param x gibbous.Tensor
---@param options? gibbous.FftOptions
---@return gibbous.Tensor re
---@return gibbous.Tensor im
function fft.rfft(x, options)
  local values, _, dtype = check_parts(x, nil, "x", 1)
  local axis, how = check_options(values, options, false)
  local re, im = lines.rfft(to_lines(values, axis), how)
  return from_lines(re, x, axis, dtype), from_lines(im, x, axis, dtype)
end

---@param bins integer
---@return integer
local function even_length(bins)
  return math.max(2 * (bins - 1), 1)
end

---@param re gibbous.Tensor
---@param im? gibbous.Tensor
---@param options? gibbous.FftOptions
---@return gibbous.Tensor
function fft.irfft(re, im, options)
  local dtype
  re, im, dtype = check_parts(re, im, "re", 1)
  im = im or lines.no_imaginary_part(re)
  local axis, how = check_options(re, options, true, even_length)
  return from_lines(lines.irfft(to_lines(re, axis), to_lines(im, axis), how), re, axis, dtype)
end

---@param n integer
---@param options? gibbous.FrequenciesOptions
---@return gibbous.Tensor
function fft.frequencies(n, options)
  options = check.options(options, "rate, real, dtype, device")
  n = check.integer(n, "n", 1, LONGEST)
  local rate, real = check.positive(options.rate or 1, "rate"), check.flag(options.real, "real")
  local dtype = check.choice(options.dtype, "dtype", { "float32", "float64" })
  return core.fused(function()
    local bins = core.positions({ real and n // 2 + 1 or n }, options.device):to "float64"
    local signed = real and bins or gb.where(bins:ge(n / 2), bins - n, bins)
    return (signed * rate / n):to(dtype)
  end)
end

---Copies x to `into`, with the two parts of each of the first `count` axes changing places.
---@param into gibbous.Tensor
---@param x gibbous.Tensor
---@param axes integer[]
---@param count integer
---@param inverse boolean
local function swap_halves(into, x, axes, count, inverse)
  if count == 0 then
    into:copy_(x)
    return
  end
  local axis = axes[count]
  local size = x:size(axis)
  local head = inverse and size // 2 or size - size // 2
  local tail = size - head
  if head > 0 then
    swap_halves(into:narrow(tail + 1, head, axis), x:narrow(1, head, axis), axes, count - 1, inverse)
  end
  if tail > 0 then
    swap_halves(into:narrow(1, tail, axis), x:narrow(head + 1, tail, axis), axes, count - 1, inverse)
  end
end

---@param x gibbous.Tensor
---@param axes? gibbous.Axes
---@param options? gibbous.FftShiftOptions
---@return gibbous.Tensor
function fft.shift(x, axes, options)
  local inverse = check.flag(check.options(options, "inverse").inverse, "inverse")
  local chosen = shapes.partition(axes or nil, check.tensor(x, "x"):ndim())
  local shape, moves = x:shape(), {}
  for axis = 1, #shape do
    moves[axis] = 0
  end
  for _, axis in ipairs(chosen) do
    moves[axis] = (inverse and -1 or 1) * (shape[axis] // 2)
  end
  local shifted = x:device() ~= "cpu" and window(x, shape, moves, "wrap", 0)
  if not shifted then
    shifted = gb.empty(shape, { dtype = x:dtype(), device = x:device() })
    swap_halves(shifted, x, chosen, #chosen, inverse)
  end
  return shifted
end

return require("gibbous.support.publish").table("gb.fft.", fft)
