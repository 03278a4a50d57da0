-- gb.image's formulas on one plane, a list of rows, in plain Lua. Coordinates count from 0.
local h = require "spec.support.helpers"

local planes = {}

function planes.new(height, width, f)
  return h.matrix(height, width, function(y, x)
    return f(y - 1, x - 1)
  end)
end

local function clamp(value, low, high)
  return math.max(low, math.min(high, value))
end

function planes.clamped(plane, y, x)
  return plane[clamp(y, 0, #plane - 1) + 1][clamp(x, 0, #plane[1] - 1) + 1]
end

function planes.padded(plane, y, x)
  return plane[y + 1] and plane[y + 1][x + 1] or 0
end

function planes.bilinear(plane, y, x)
  local top, left, sum = math.floor(y), math.floor(x), 0
  for row = top, top + 1 do
    for column = left, left + 1 do
      sum = sum + (1 - math.abs(y - row)) * (1 - math.abs(x - column)) * planes.clamped(plane, row, column)
    end
  end
  return sum
end

-- Convolves with the outer product of two kernels.
function planes.convolve(plane, down, across, read, step)
  read, step = read or planes.padded, step or 1
  return planes.new(math.ceil(#plane / step), math.ceil(#plane[1] / step), function(y, x)
    local sum = 0
    for u, a in ipairs(down) do
      for v, b in ipairs(across) do
        sum = sum
          + a * b * read(plane, step * y - (u - 1 - #down // 2), step * x - (v - 1 - #across // 2))
      end
    end
    return sum
  end)
end

local BINOMIAL = { 1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16 }

function planes.blur5(plane, step)
  return planes.convolve(plane, BINOMIAL, BINOMIAL, planes.clamped, step)
end

function planes.integral(plane)
  local sums = planes.new(#plane + 1, #plane[1] + 1, function()
    return 0
  end)
  for y, row in ipairs(plane) do
    for x, value in ipairs(row) do
      sums[y + 1][x + 1] = value + sums[y][x + 1] + sums[y + 1][x] - sums[y][x]
    end
  end
  return sums
end

function planes.shift(plane, dx, dy, height, width, fill)
  return planes.new(height, width, function(y, x)
    local row, column = (y - dy) * #plane / height, (x - dx) * #plane[1] / width
    if y - dy >= 0 and y - dy < height and x - dx >= 0 and x - dx < width then
      return planes.bilinear(plane, row, column)
    elseif fill ~= "fade" then
      return fill
    end
    row, column = math.tointeger((math.modf(row))), math.tointeger((math.modf(column)))
    local near_row, near_column = clamp(row, 1, #plane - 2), clamp(column, 1, #plane[1] - 2)
    local f = math.min(1, 0.13 * (math.abs(row - near_row) + math.abs(column - near_column)))
    return (1 - f) * plane[near_row + 1][near_column + 1] + f * plane[1][1]
  end)
end

-- To the nearest byte; halves go to the even one.
function planes.byte(value)
  local rounded = math.floor(value + 0.5)
  return clamp(rounded - value == 0.5 and rounded // 2 * 2 or rounded, 0, 255)
end

-- Three planes to four.
function planes.classes(colours, scale, height, width)
  local bytes = planes.new(height, width, function(y, x)
    local best, least, total = 0, math.huge, 0
    for k, step in ipairs { { 1, 1 }, { -1, 1 }, { 1, -1 }, { -1, -1 } } do
      local distance = 0
      for _, plane in ipairs(colours) do
        local here = planes.bilinear(plane, y / scale, x / scale)
        distance = distance + (here - planes.bilinear(plane, y / scale + step[1], x / scale + step[2])) ^ 2
      end
      total = total + distance
      if distance < least then
        best, least = k - 1, distance
      end
    end
    return { 255 * (best % 2), best >= 2 and 255 or 0, 0, planes.byte(total - 4 * least) }
  end)
  return h.list(4, function(k)
    return h.matrix(height, width, function(y, x)
      return bytes[y][x][k]
    end)
  end)
end

return planes
