-- Blurring, and picking or interpolating an image's pixels.
local batch = require "gibbous.image.batch"
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local layer = require "gibbous.nn.layer"
local lookup = require "gibbous.image.lookup"
local gb = core.gb

local SUBSAMPLE = "start, " .. layer.BLEND

local sampling = {}

---@param x gibbous.Tensor
---@param kernel gibbous.Tensor|number[]
---@param axis integer
---@param options? gibbous.nn.Blend
---@return gibbous.Tensor
function sampling.blur1d(x, kernel, axis, options)
  options = check.options(options, layer.BLEND)
  axis = check.axis(axis, check.tensor(x, "x"):ndim())
  local dtype = check.float_dtype(x) --[[@as "float32"|"float64"]]
  return layer.blend(gb.image.separable_filter(x, kernel, axis, { dtype = dtype }), options)
end

---For rows and for columns, the first pixel that is kept, how many are, and the step between them.
---@param shape integer[]
---@param s any
---@param options table
---@return integer[][]
local function lattice(shape, s, options)
  local step, start, axes = layer.pair(s, "s", 1), layer.pair(options.start or 1, "start", 1), {}
  local size = { shape[#shape - 1], shape[#shape] }
  for axis = 1, 2 do
    if start[axis] > size[axis] then
      check.fail(
        "start must be inside the %s image, got row %d and column %d",
        check.describe(size),
        start[1],
        start[2]
      )
    end
    axes[axis] = { start[axis], (size[axis] - start[axis]) // step[axis] + 1, step[axis] }
  end
  return axes
end

---@param x gibbous.Tensor
---@param axes integer[][]
---@return gibbous.Tensor view
local function pick(x, axes)
  return core.narrow(core.narrow(x, -2, table.unpack(axes[1])), -1, table.unpack(axes[2]))
end

---@param x gibbous.Tensor
---@param s gibbous.nn.Pair
---@param options? gibbous.nn.SubsampleOptions
---@return gibbous.Tensor
function sampling.subsample(x, s, options)
  options = check.options(options, SUBSAMPLE)
  return core.blend(pick(x, lattice(check.ndim(x, "x", 2, true):shape(), s, options)), nil, options)
end

---@param delta gibbous.Tensor
---@param x gibbous.Tensor|integer[]
---@param s gibbous.nn.Pair
---@param options? gibbous.nn.SubsampleOptions
---@return gibbous.Tensor
function sampling.subsample_backward(delta, x, s, options)
  options = check.options(options, SUBSAMPLE)
  local shape = layer.shape(x, "x", 2)
  local axes = lattice(shape, s, options)
  layer.delta(delta, layer.resized(shape, axes[1][2], axes[2][2]))
  local dx = gb.zeros(shape, { dtype = delta:dtype(), device = delta:device() })
  pick(dx, axes):copy_(delta)
  return layer.blend(dx, options)
end

---@param x gibbous.Tensor
---@param row integer
---@param column integer
---@param rows integer
---@param columns integer
---@return gibbous.Tensor
function sampling.crop(x, row, column, rows, columns)
  local size, axes = { check.ndim(x, "x", 2, true):size(-2), x:size(-1) }, {}
  local corner = { check.integer(row, "row"), check.integer(column, "column") }
  local block = { check.integer(rows, "rows", 0), check.integer(columns, "columns", 0) }
  for axis = 1, 2 do
    local first = corner[axis] < 0 and corner[axis] + size[axis] + 1 or corner[axis]
    if first < 1 or block[axis] > size[axis] - first + 1 then
      check.fail(
        "the block must lie inside the %s image, whose pixels count from 1, got %s from row %d and column %d",
        check.describe(size),
        check.describe(block),
        corner[1],
        corner[2]
      )
    end
    axes[axis] = { first, block[axis] }
  end
  return pick(x, axes)
end

---Where each of `count` results samples an axis of `size` pixels, so that their centres meet.
---@param images gibbous.image.Batch
---@param size integer
---@param count integer
---@param scale? number
---@return gibbous.image.Places
local function centred_places(images, size, count, scale)
  local from_centre = lookup.ramp(images, count) + (1 - count) / 2
  return { at = from_centre:affine(scale or size / count, (size - 1) / 2) }
end

---@param x gibbous.Tensor
---@param size gibbous.nn.Pair
---@param options? { scale?: number|number[] }
---@return gibbous.Tensor
function sampling.resize_bilinear(x, size, options)
  local shape, scale = check.ndim(x, "x", 2, true):shape(), check.options(options, "scale").scale
  local resized = layer.pair(size, "size", 1)
  scale = scale == nil and {} or layer.both(scale, "scale", check.positive)
  layer.not_empty(shape)
  local images = batch.of(layer.real(x), {})
  local down = centred_places(images, shape[#shape - 1], resized[1], scale[1])
  local across = centred_places(images, shape[#shape], resized[2], scale[2])
  return batch.finish(images, lookup.grid(images, down, across))
end

return sampling
