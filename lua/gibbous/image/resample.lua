-- Sampling, enlarging and shifting.
local batch = require "gibbous.image.batch"
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local lookup = require "gibbous.image.lookup"
local shapes = require "gibbous.support.shapes"
local window = require "gibbous.tensor.window"
local gb = core.gb

local FADE = 0.13 -- for each pixel outside the image

local resample = {}

---@param image gibbous.Tensor
---@param first gibbous.Coordinates
---@param second gibbous.Coordinates
---@param third? gibbous.Coordinates
---@param options? gibbous.SampleOptions
---@return gibbous.Tensor
function resample.sample(image, first, second, third, options)
  options = check.options(options, "mode, layout, dtype")
  local mode = check.choice(options.mode, "mode", { "bilinear", "nearest" })
  local given, names = { first, second, third }, third == nil and { "y", "x" } or { "z", "y", "x" }
  local images, coordinates, sizes = batch.of(image, options, #names), {}, {}
  local together ---@type gibbous.Tensor
  for axis, name in ipairs(names) do
    coordinates[axis] = batch.operand(images, given[axis], name, "float64")
    sizes[axis] = images.source:size(#images.leading + axis)
    together = together and together:first(coordinates[axis]) or coordinates[axis]
  end
  local shape = together:shape()
  for axis, places in ipairs(coordinates) do
    coordinates[axis] = (places:expand(shape) - 1):reshape(1, 1, together:numel(), 1)
  end
  local read = mode == "nearest" and lookup.nearest or lookup.linear
  return batch.finish(images, read(images, coordinates, sizes), shape)
end

---@param image gibbous.Tensor
---@param options? gibbous.ResizeOptions
---@return gibbous.Tensor
function resample.pyr_up(image, options)
  options = check.options(options, "size, layout, dtype")
  local images = batch.of(image, options)
  local height, width = 2 * images.pixels:size(2), 2 * images.pixels:size(3)
  if options.size ~= nil then
    height, width = batch.size(options.size, "size")
  end
  local down, across = lookup.ramp(images, height) * 0.5, lookup.ramp(images, width) * 0.5
  return batch.finish(images, lookup.grid(images, { at = down }, { at = across }))
end

---A shift for each of the batch's images, from one for all or for each index of the first axes.
---@param images gibbous.image.Batch
---@param value any
---@param what string
---@return gibbous.Tensor
local function check_shifts(images, value, what)
  local shifts = batch.operand(images, value, what, "float64")
  local shape = shifts:shape()
  if #shape == 0 then
    return shifts:reshape(1, 1)
  end
  for axis, size in ipairs(shape) do
    if size ~= images.leading[axis] then
      check.fail(
        "%s must be one number, or one for each image of a batch of shape %s, got shape %s",
        what,
        check.describe(images.leading),
        check.describe(shape)
      )
    end
  end
  local sharing = shapes.product(images.leading, #shape + 1, #images.leading)
  return shifts:flatten():unsqueeze(2):expand(-1, sharing):reshape(#images.pixels, 1)
end

---Outside, takes the nearest pixel that is off the image's rim, and fades it with distance into the first pixel.
---@param images gibbous.image.Batch
---@param pixels gibbous.Tensor
---@param down gibbous.image.Places
---@param across gibbous.image.Places
---@return gibbous.Tensor
local function fade(images, pixels, down, across)
  local height, width = images.pixels:size(2), images.pixels:size(3)
  if height < 3 or width < 3 then
    check.fail('fill = "fade" needs an image of at least 3x3 pixels, got %dx%d', height, width)
  end
  local rows, columns = { #down.at, pixels:size(2), 1, 1 }, { #across.at, 1, pixels:size(3), 1 }
  local y, x = down.at:trunc():reshape(rows), across.at:trunc():reshape(columns)
  local row, column = y:clamp(1, height - 2), x:clamp(1, width - 2)
  local share = (FADE * ((y - row):abs() + (x - column):abs())):minimum(1):to(images.real)
  local nearest = lookup.pixels(images, (row * width + column):to "int64" + 1)
  local faded = gb.axpby(nearest, images.pixels[{ {}, { 1, 1 }, { 1, 1 } }]:to(images.real), 1 - share, share)
  return gb.where(down.outside:reshape(rows) | across.outside:reshape(columns), faded, pixels)
end

---@param images gibbous.image.Batch
---@param dx any
---@param dy any
---@param fill number|string
---@return gibbous.Tensor? pixels if the shift is one that needs no interpolation
local function shift_by_whole_pixels(images, dx, dy, fill)
  local pixels = images.pixels
  dx, dy = math.type(dx) and math.tointeger(dx), math.type(dy) and math.tointeger(dy)
  local is_whole = dx and dy and math.abs(dx + 0.0) < pixels:size(3)
  if not (is_whole and images.stored == pixels:dtype() and (check.is_float(pixels) or fill == 0)) then
    return nil
  end
  local rows = pixels:flatten(3, 4)
  local moved = window(rows, rows:shape(), { 0, dy, dx * pixels:size(4) }, "constant", fill)
  return moved and moved:reshape(pixels:shape())
end

---@param image gibbous.Tensor
---@param dx gibbous.Coordinates
---@param dy gibbous.Coordinates
---@param options? gibbous.ShiftOptions
---@return gibbous.Tensor
function resample.shift(image, dx, dy, options)
  options = check.options(options, "size, fill, layout, dtype")
  local images, fill = batch.of(image, options), options.fill == nil and 0 or options.fill
  if fill ~= "fade" and type(fill) ~= "number" then
    core.expected(fill, "fill", 'a number or "fade"')
  end
  local whole = options.size == nil and shift_by_whole_pixels(images, dx, dy, fill)
  if whole then
    return batch.finish(images, whole)
  end
  local own = { images.pixels:size(2), images.pixels:size(3) }
  local size, places = options.size == nil and own or { batch.size(options.size, "size") }, {}
  for axis, shifts in ipairs { check_shifts(images, dy, "dy"), check_shifts(images, dx, "dx") } do
    local moved = lookup.ramp(images, size[axis]) - shifts
    places[axis] = { at = moved * own[axis] / size[axis], outside = moved:lt(0) | moved:ge(size[axis]) }
  end
  local pixels = lookup.grid(images, places[1], places[2], tonumber(fill))
  return batch.finish(images, fill == "fade" and fade(images, pixels, places[1], places[2]) or pixels)
end

return resample
