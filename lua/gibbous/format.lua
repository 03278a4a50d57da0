-- tostring for tensors. A large one shows its corners, and only those leave the device.
local check = require "gibbous.check"
local core = require "gibbous.core"

local EDGE, MOST_ELEMENTS, LINE = 3, 1000, 100
local FORMATS = { float32 = "%.6g", float64 = "%.10g" }

---@param x gibbous.Tensor
---@return gibbous.Tensor corners
---@return boolean[] cut which axes lost their middle
local function corners(x)
  local cut, large = {}, x:numel() > MOST_ELEMENTS
  for axis, size in ipairs(x:shape()) do
    cut[axis] = large and size > 2 * EDGE
    if cut[axis] then
      x = core.gb.cat({ core.narrow(x, axis, 1, EDGE), core.narrow(x, axis, size - EDGE + 1, EDGE) }, axis)
    end
  end
  return x, cut
end

---@param x gibbous.Tensor
---@return string[] cells of equal width
local function cells_of(x)
  local cells, width, format = x:flatten():totable(), 0, FORMATS[x:dtype()] or "%s"
  for i, value in ipairs(cells) do
    cells[i] = value ~= value and "nan" or format:format(value)
    width = math.max(width, #cells[i])
  end
  for i, cell in ipairs(cells) do
    cells[i] = (" "):rep(width - #cell) .. cell
  end
  return cells
end

---@param x gibbous.Tensor
---@return string
local function body(x)
  local shown, cut = corners(x)
  local shape, cells, used = shown:shape(), cells_of(shown), 0
  local per_line = math.max(1, LINE // (#cells[1] + 2))

  ---@param axis integer
  ---@return string
  local function render(axis)
    if axis > #shape then
      used = used + 1
      return cells[used]
    end
    local parts, new_line = {}, "," .. ("\n"):rep(math.min(2, math.max(1, #shape - axis))) .. (" "):rep(axis)
    for i = 1, shape[axis] do
      local separator = (axis < #shape or (i - 1) % per_line == 0) and new_line or ", "
      local gap = cut[axis] and i == EDGE + 1 and "..." .. separator or ""
      parts[i] = (i > 1 and separator or "") .. gap .. render(axis + 1)
    end
    return "{" .. table.concat(parts) .. "}"
  end
  return render(1)
end

---@param x gibbous.Tensor
---@return string
return function(x)
  if core.is_freed(x) then
    return "[freed tensor]"
  end
  local values = x:numel() == 0 and "{}" or body(x)
  return ("%s%s[%s %s on %s]"):format(
    values,
    values:find "\n" and "\n" or " ",
    x:dtype(),
    check.describe(x:shape()),
    x:device()
  )
end
