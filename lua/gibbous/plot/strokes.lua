-- Turns a crowd of lines into one image. gnuplot takes some 20 µs for a segment, which is half a minute for 500
-- lines of 3,000 points; painting them here takes a small part of that.
local colors = require "gibbous.plot.colors"
local core = require "gibbous.core"
local gb = core.gb

local MOST_VERTICES = 20000 -- that are left to gnuplot
local CLEAR = -1

local strokes = {}

---@param layers gibbous.plot.Layer[]
---@return boolean
function strokes.are_crowded(layers)
  local vertices = 0
  for _, layer in ipairs(layers) do
    vertices = vertices + (layer.style == "lines" and #layer.data or 0)
  end
  return vertices > MOST_VERTICES
end

---Each pixel becomes the mean colour of the samples in it that were painted, as opaque as they are many.
---@param canvas gibbous.Tensor 2·width × 2·height
---@return gibbous.Tensor packed width × height
---@return gibbous.Tensor opacity
local function smooth(canvas)
  local samples = {}
  for across = 1, 2 do
    for up = 1, 2 do
      samples[#samples + 1] = canvas[{ { across, -1, 2 }, { up, -1, 2 } }]
    end
  end
  local painted = gb.zeros_like(samples[1])
  local sums = colors.channels(painted)
  for _, sample in ipairs(samples) do
    painted = painted + sample:ne(CLEAR):to "int32"
    sums = sums + colors.channels(sample:maximum(0))
  end
  local mean = sums // painted:maximum(1)
  return mean[1] * 0x10000 + mean[2] * 0x100 + mean[3], painted / #samples
end

---@param layers gibbous.plot.Layer[] lines, each followed by its lone points
---@param pen gibbous.plot.Pen
---@return gibbous.plot.Layer image
function strokes.paint(layers, pen)
  local zoom = pen.smooth and 2 or 1
  local shape = { zoom * math.floor(pen.area[1]), zoom * math.floor(pen.area[2]) }
  local canvas <close> = gb.full(shape, CLEAR, { dtype = "int32", device = "cpu" })
  for _, layer in ipairs(layers) do
    if layer.style == "lines" then
      core.paint_line(canvas, layer.data, layer.color, zoom * pen.line)
    elseif #layer.data > 0 then
      core.paint_dots(canvas, layer.data, layer.color[1], zoom * math.max(pen.line, 3))
    end
  end
  local packed, opacity = canvas:maximum(0), canvas:ne(CLEAR):to "int32"
  if pen.smooth then
    packed, opacity = smooth(canvas)
  end
  return { style = "image", data = colors.pixels(packed:t():flip(1), opacity:t():flip(1)) }
end

return strokes
