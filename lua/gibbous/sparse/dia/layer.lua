-- The diagonals of a locally connected layer. Rows are input pixels and columns output pixels, map after map.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local state = require "gibbous.sparse.dia.state"
local gb = core.gb

---@class gibbous.dia.Layer
---@field width integer
---@field height integer
---@field size integer of a filter's side
---@field maps_in integer
---@field maps_out integer

local MOST_DIAGONALS = 1 << 24

local layer = { methods = {} }

---The diagonals run through the steps between maps (outermost), down and across.
---@param width any
---@param height any
---@param size any
---@param maps_in any
---@param maps_out any
---@return gibbous.dia.Pattern
function layer.pattern(width, height, size, maps_in, maps_out)
  width, height = check.integer(width, "width", 1), check.integer(height, "height", 1)
  maps_in, maps_out = check.integer(maps_in, "maps_in", 1), check.integer(maps_out, "maps_out", 1)
  size = check.integer(size, "size", 1)
  local diagonals = size ^ 2 * (maps_in - 1.0 + maps_out)
  if size > math.min(width, height) then
    check.fail("the filter must fit in the image, got size %d for width %d and height %d", size, width, height)
  elseif diagonals > MOST_DIAGONALS then
    check.fail("a layer may have at most %d diagonals, got %.0f", MOST_DIAGONALS, diagonals)
  elseif 1.0 * width * height * math.max(maps_in, maps_out) > state.LARGEST then
    check.fail("the layer is too large for any memory: its images are %dx%d", width, height)
  end
  local pixels, offsets = width * height, {}
  for maps = 1 - maps_in, maps_out - 1 do
    for down = -(size // 2), (size - 1) // 2 do
      for across = -(size // 2), (size - 1) // 2 do
        offsets[#offsets + 1] = maps * pixels + down * width + across
      end
    end
  end
  local pattern = state.pattern(pixels * maps_in, pixels * maps_out, offsets, {})
  pattern.layer = { width = width, height = height, size = size, maps_in = maps_in, maps_out = maps_out }
  return pattern
end

---@param y gibbous.Tensor
---@param x gibbous.Tensor
---@param form gibbous.dia.Layer
---@return gibbous.Tensor
local function on_image(y, x, form)
  return (y:ge(0) & y:lt(form.height)) & (x:ge(0) & x:lt(form.width))
end

---@param matrix gibbous.Dia
---@return gibbous.Tensor
function layer.methods.mask(matrix)
  local pattern, values, offsets = state.open(matrix)
  local form, _, kept = pattern.layer, state.slots(pattern, offsets)
  if form then
    local d, row =
      core.positions({ #offsets, 1 }, values:device()), core.positions({ pattern.rows }, values:device())
    local down, across = d // form.size % form.size - form.size // 2, d % form.size - form.size // 2
    kept = kept & on_image(row // form.width % form.height + down, row % form.width + across, form)
  end
  return kept:to(values:dtype())
end

---@param matrix gibbous.Dia
---@param column integer
---@return gibbous.Tensor
function layer.methods.extract_filter(matrix, column)
  local pattern, values = state.open(matrix)
  local form = pattern.layer
  if not form then
    return core.raise "the matrix must come from gb.dia.local_filters"
  end
  local size, pixels, device = form.size, form.width * form.height, values:device()
  column = check.integer(column, "column", 1, pattern.cols) - 1
  local map = core.positions({ form.maps_in, 1, 1 }, device)
  local u, v = core.positions({ size, 1 }, device), core.positions({ size }, device)
  local y, x =
    u + (column % pixels // form.width - (size - 1) // 2),
    v + (column % form.width - (size - 1) // 2)
  -- A step from the output pixel to an input one is the reverse of that diagonal's.
  local d = ((column // pixels + form.maps_in - 1 - map) * size + (size - 1 - u)) * size + (size - 1 - v)
  local inside = on_image(y, x, form)
  local slot = gb.where(inside, d * pattern.stride + map * pixels + y * form.width + x, 0)
  return gb.where(inside, core.gather(values:reshape(1, 1, -1), 3, slot + 1, false), 0)
end

return layer
