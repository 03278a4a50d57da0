-- Convolution and pooling with 3 × 3 windows, forward and backward. Results are checked against sums in plain Lua;
-- those of a convolution through its result in float64, so that every element counts.
local gb = require "gibbous"
local measure = require "measure"
local nn = gb.nn

local IMAGES, CHANNELS, SIDE = measure.on_gpu and 128 or 8, 64, 56
local CALLS, SIZE = measure.on_gpu and 10 or 1, ("%dx%dx%d^2"):format(IMAGES, CHANNELS, SIDE)
local WITHIN_15_PERCENT = 0.87
local SPOTS = { { 1, 1, 1, 1 }, { IMAGES, CHANNELS, SIDE, SIDE }, { 5, 41, 30, 17 } }

---@type bench.Row[]
local rows = {}

---A pixel, or 0 outside the image.
---@param plane number[][]
---@param i integer
---@param j integer
---@return number
local function pixel(plane, i, j)
  return plane[i] and plane[i][j] or 0
end

---@param images gibbous.Tensor
---@param filters gibbous.Tensor with a row for each of the result's channels
---@param direction integer 1 to correlate, -1 to convolve
---@param spot integer[]
---@return number
local function filtered(images, filters, direction, spot)
  local sum, planes = 0, images[spot[1]]:totable()
  for c, filter in ipairs(filters[spot[2]]:totable()) do
    for u = -1, 1 do
      for v = -1, 1 do
        sum = sum + filter[u + 2][v + 2] * pixel(planes[c], spot[3] + direction * u, spot[4] + direction * v)
      end
    end
  end
  return sum
end

---@param delta gibbous.Tensor
---@param x gibbous.Tensor
---@param spot integer[]
---@return number
local function weight_gradient(delta, x, spot)
  local sum, planes = 0, x[{ {}, spot[2] }]:totable()
  for n, plane in ipairs(delta[{ {}, spot[1] }]:totable()) do
    for i = 1, SIDE do
      for j = 1, SIDE do
        sum = sum + plane[i][j] * pixel(planes[n], i + spot[3] - 2, j + spot[4] - 2)
      end
    end
  end
  return sum
end

---@param pass "forward"|"input"|"weight"
---@param precision string
local function convolution(pass, precision)
  rows[#rows + 1] = {
    key = ("nn_conv_%s_%s"):format(pass, precision),
    name = ("conv2d %s, %s, %s"):format(pass == "forward" and pass or pass .. " gradient", SIZE, precision),
    ratio = WITHIN_15_PERCENT,
    run = function()
      local x, delta = gb.randn(IMAGES, CHANNELS, SIDE, SIDE), gb.randn(IMAGES, CHANNELS, SIDE, SIDE)
      local w, options = gb.randn(CHANNELS, CHANNELS, 3, 3), { padding = 1, precision = precision }
      local function convolve(images, filters, deltas)
        return pass == "forward" and nn.conv2d(images, filters, options)
          or nn["conv2d_backward_" .. pass](deltas, images, filters, options)
      end
      local seconds, result = measure.time(function()
        return convolve(x, w, delta)
      end, CALLS)
      local exact = convolve(x:to "float64", w:to "float64", delta:to "float64")
      local spread = math.sqrt(pass == "weight" and IMAGES * SIDE ^ 2 or CHANNELS * 9)
      local usual_error = (result - exact):norm2() / math.sqrt(exact:numel()) / spread
      local right = usual_error <= (precision == "tf32" and 3e-3 or 5e-5)
      for _, spot in ipairs(pass == "weight" and { { 1, 1, 1, 1 }, { CHANNELS, 41, 2, 3 } } or SPOTS) do
        local sum = pass == "forward" and filtered(x, w, 1, spot)
          or pass == "input" and filtered(delta, w:transpose(1, 2), -1, spot)
          or weight_gradient(delta, x, spot)
        right = right and math.abs(exact[spot] - sum) <= 1e-10 * spread
      end
      return seconds, right, ("by %s, error %.0e"):format(nn.conv2d_method(), usual_error)
    end,
  }
end

for _, precision in ipairs(measure.on_gpu and { "float32", "tf32" } or { "float32" }) do
  for _, pass in ipairs { "forward", "input", "weight" } do
    convolution(pass, precision)
  end
end

---One plane's result and gradient, for a stride of 2 and a padding of 1. Both are flat.
---@param kind string
---@param plane number[][]
---@param delta number[][]
---@return number[]
---@return number[]
local function pooled(kind, plane, delta)
  local y, dx = {}, gb.zeros(SIDE * SIDE):totable()
  for i = 1, SIDE // 2 do
    for j = 1, SIDE // 2 do
      local sum, best, where = 0, -math.huge, 0
      for r = math.max(2 * i - 2, 1), 2 * i do
        for c = math.max(2 * j - 2, 1), 2 * j do
          local at = (r - 1) * SIDE + c
          sum, dx[at] = sum + plane[r][c], dx[at] + (kind == "avg" and delta[i][j] / 9 or 0)
          if plane[r][c] > best then
            best, where = plane[r][c], at
          end
        end
      end
      y[#y + 1], dx[where] = kind == "max" and best or sum / 9, dx[where] + (kind == "max" and delta[i][j] or 0)
    end
  end
  return y, dx
end

---@param kind "max"|"avg"
---@param backward boolean
local function pooling(kind, backward)
  local name = kind .. (backward and "_pool2d_backward" or "_pool2d")
  rows[#rows + 1] = {
    key = "nn_" .. name,
    name = ("%s, %s, stride 2"):format(name, SIZE),
    ratio = WITHIN_15_PERCENT,
    bytes = (backward and kind == "max" and 9 or 5) * IMAGES * CHANNELS * SIDE * SIDE,
    run = function()
      local x, delta =
        gb.randn(IMAGES, CHANNELS, SIDE, SIDE), gb.randn(IMAGES, CHANNELS, SIDE // 2, SIDE // 2)
      local options, right = { stride = 2, padding = 1 }, true
      local seconds, result = measure.time(function()
        return backward and nn[name](delta, x, 3, options) or nn[name](x, 3, options)
      end, CALLS)
      for _, spot in ipairs(SPOTS) do
        local plane = { spot[1], spot[2] }
        local wanted = select(backward and 2 or 1, pooled(kind, x[plane]:totable(), delta[plane]:totable()))
        for i, value in ipairs(result[plane]:flatten():totable()) do
          right = right and measure.near(wanted[i], value, 1e-6)
        end
      end
      return seconds, right
    end,
  }
end

for _, kind in ipairs { "max", "avg" } do
  pooling(kind, false)
  pooling(kind, true)
end

return rows
