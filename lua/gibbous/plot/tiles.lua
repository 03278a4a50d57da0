-- Resizes pictures, and lays them out side by side.
local core = require "gibbous.core"
local shapes = require "gibbous.support.shapes"
local gb = core.gb

local SAMPLES = 4 -- for each new pixel

local tiles = {}

---@param x gibbous.Tensor
---@param along integer
---@param size integer elements to a block, which divides the axis
---@return gibbous.Tensor
local function block_means(x, along, size)
  return core.fused(function()
    return x:reshape(shapes.splice(x:shape(), along, along, { -1, size })):to("float64"):nanmean(along + 1)
  end)
end

---Gives an axis a new size. Each element is the mean of those that it covers, leaving NaN out.
---@param x gibbous.Tensor
---@param along integer
---@param size integer
---@return gibbous.Tensor
function tiles.resample(x, along, size)
  local length = x:size(along)
  local block = length // size // SAMPLES
  if length == size then
    return x
  elseif block > 1 then
    local rest = length % block
    local parts = { block_means(core.narrow(x, along, 1, length - rest), along, block) }
    parts[2] = rest > 0 and block_means(core.narrow(x, along, length - rest + 1, rest), along, rest) or nil
    x = gb.cat(parts, along)
    length = x:size(along)
  end
  local samples = size % length == 0 and 1 or SAMPLES * math.ceil(length / size)
  local picks = (gb.range(1, 2 * samples * size, 2, { device = "cpu" }) * length) // (2 * samples * size)
    + 1
  return block_means(x:index_select(picks, along), along, samples)
end

---Scales the last two axes alike to fit a box: by a whole factor, if they grow.
---@param x gibbous.Tensor
---@param height number
---@param width number
---@return gibbous.Tensor
function tiles.fit(x, height, width)
  local down, across = x:ndim() - 1, x:ndim()
  local factor = math.min(height / x:size(down), width / x:size(across))
  factor = factor >= 1 and math.floor(factor) or factor
  for _, along in ipairs { down, across } do
    x = tiles.resample(x, along, math.max(math.floor(x:size(along) * factor + 1e-9), 1))
  end
  return x
end

---Puts each tile in a cell of a grid, row by row, with NaN around it.
---@param x gibbous.Tensor n × channels × height × width
---@param cols integer
---@param height integer of a cell
---@param width integer
---@param top integer the space above a tile
---@return gibbous.Tensor mosaic channels × rows × height × cols·width
function tiles.arrange(x, cols, height, width, top)
  local rows, left = (#x - 1) // cols + 1, (width - x:size(4)) // 2
  local cells = gb.full({ rows * cols, x:size(2), height, width }, 0 / 0, { dtype = "float64", device = "cpu" })
  cells[{ { 1, #x }, {}, { top + 1, top + x:size(3) }, { left + 1, left + x:size(4) } }] = x
  return cells
    :reshape(rows, cols, -1, height, width)
    :permute(3, 1, 4, 2, 5)
    :reshape(-1, rows, height, cols * width)
end

return tiles
