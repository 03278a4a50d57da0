-- The size of a figure's axes.

---@param room integer
---@param cells? integer
---@return integer
local function in_whole_cells(room, cells)
  return cells and cells <= room and room - room % cells or room
end

---The largest area with the figure's shape that fits, in pixels.
---@param figure gibbous.plot.Figure
---@param width number
---@param height number
---@return integer width
---@return integer height
return function(figure, width, height)
  local aspect, cells = figure.aspect, figure.cells or {}
  width = in_whole_cells(math.floor(math.min(width, aspect and height / aspect or width) + 1e-6), cells[1])
  height = in_whole_cells(math.floor(aspect and width * aspect + 0.5 or height), cells[2])
  return math.max(width, 1), math.max(height, 2)
end
