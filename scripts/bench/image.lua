-- Filters, pyramids and integral images. Some pixels of each result are checked against plain Lua.
local gb = require "gibbous"
local measure = require "measure"

local SIDE, CALLS = measure.on_gpu and 8192 or 2048, measure.on_gpu and 10 or 2
local BINOMIAL = { 1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16 }

---A symmetric filter at one pixel, with the edges clamped or else zero.
---@param image gibbous.Tensor
---@param y integer
---@param x integer
---@param kernel number[]
---@param clamps boolean
---@return number
local function filtered(image, y, x, kernel, clamps)
  local sum = 0
  for u, down in ipairs(kernel) do
    for v, across in ipairs(kernel) do
      local row, column = y + u - 1 - #kernel // 2, x + v - 1 - #kernel // 2
      if clamps or math.min(row, column) >= 1 and math.max(row, column) <= SIDE then
        sum = sum
          + down * across * image[{ math.min(math.max(row, 1), SIDE), math.min(math.max(column, 1), SIDE) }]
      end
    end
  end
  return sum
end

---@type bench.Row[]
local rows = {}

---@param row table a bench.Row without `run`, whose `bytes` are for each pixel
---@param work fun(image: gibbous.Tensor): gibbous.Tensor
---@param expected fun(image: gibbous.Tensor, y: integer, x: integer): number
local function add(row, work, expected)
  row.name, row.bytes = ("%s, %d x %d"):format(row.name, SIDE, SIDE), row.bytes * SIDE * SIDE
  function row.run()
    local image, right = gb.randn(SIDE, SIDE), true
    local seconds, result = measure.time(function()
      return work(image)
    end, CALLS)
    for _, at in ipairs { { 2, 2 }, { #result // 3, #result // 2 + 1 }, { #result, #result } } do
      right = right and measure.near(expected(image, at[1], at[2]), result[at], 1e-6)
    end
    return seconds, right
  end
  rows[#rows + 1] = row
end

add(
  { key = "image_blur5", name = "5 x 5 blur", bytes = 8, share = 0.7, ratio = 1 },
  gb.image.gaussian_blur5,
  function(image, y, x)
    return filtered(image, y, x, BINOMIAL, true)
  end
)

add(
  { key = "image_pyr_down", name = "pyr_down", bytes = 5, share = 0.7, ratio = 1 },
  gb.image.pyr_down,
  function(image, y, x)
    return filtered(image, 2 * y - 1, 2 * x - 1, BINOMIAL, true)
  end
)

add({ key = "image_pyr_up", name = "pyr_up", bytes = 20 }, gb.image.pyr_up, function(image, y, x)
  return image[{ { (y + 1) // 2, y // 2 + 1 }, { (x + 1) // 2, x // 2 + 1 } }]:mean()
end)

add({ key = "image_gaussian", name = "gaussian_filter, sigma 3", bytes = 8 }, function(image)
  return gb.image.gaussian_filter(image, 3)
end, function(image, y, x)
  local kernel, total = {}, 0
  for j = 1, 19 do
    kernel[j] = math.exp(-(j - 10) ^ 2 / 18)
    total = total + kernel[j]
  end
  return filtered(image, y, x, kernel, false) / total ^ 2
end)

add(
  { key = "image_integral", name = "integral image in float64", bytes = 12, ratio = 1 },
  gb.image.integral_image,
  function(image, y, x)
    return image[{ { 1, y - 1 }, { 1, x - 1 } }]:sum()
  end
)

return rows
