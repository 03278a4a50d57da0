-- Products with diagonal matrices. Some entries of each result are checked against sums in plain Lua.
local gb = require "gibbous"
local measure = require "measure"

local POWER = measure.on_gpu and 24 or 20
local N, SIDE = 1 << POWER, 1 << POWER // 2
local CALLS = measure.on_gpu and 10 or 2
local NINE_POINTS = { -SIDE - 1, -SIDE, -SIDE + 1, -1, 0, 1, SIDE - 1, SIDE, SIDE + 1 }

---Whether the first, a middle and the last entry of a product with a vector are right.
---@param matrix gibbous.Dia
---@param v gibbous.Tensor
---@param product gibbous.Tensor
---@param transpose boolean
---@return boolean
local function is_product(matrix, v, product, transpose)
  local right = true
  for _, at in ipairs { 1, #product // 3, #product } do
    local sum = 0
    for d, offset in ipairs(matrix.offsets) do
      local other = transpose and at - offset or at + offset
      if other >= 1 and other <= #v then
        sum = sum + matrix.values[{ d, transpose and other or at }] * v[other]
      end
    end
    right = right and measure.near(sum, product[at], 1e-5)
  end
  return right
end

---@type bench.Row[]
local rows = {}

for _, transpose in ipairs { false, true } do
  rows[#rows + 1] = {
    key = transpose and "dia_transposed" or "dia_matvec",
    name = ("DIA matvec, 2^%d rows, 9 diagonals%s"):format(POWER, transpose and ", transposed" or ""),
    bytes = 4 * (#NINE_POINTS + 2) * N,
    share = 0.8,
    ratio = 1,
    run = function()
      local matrix, v, options = gb.dia.new(N, N, NINE_POINTS), gb.randn(N), { transpose = transpose }
      matrix.values:normal_()
      local seconds, product = measure.time(function()
        return matrix:matvec(v, options)
      end, CALLS)
      return seconds, is_product(matrix, v, product, transpose)
    end,
  }
end

local PIXELS, BATCH = measure.on_gpu and 256 or 64, 64
local LAYER = ("%d^2 x 4 maps, 5 x 5, batch %d"):format(PIXELS, BATCH)

rows[#rows + 1] = {
  key = "dia_layer",
  name = "local layer, " .. LAYER,
  run = function()
    local layer = gb.dia.local_filters(PIXELS, PIXELS, 5, 4, 4)
    local x = gb.randn(BATCH, layer.rows)
    layer.values:normal_()
    local seconds, y = measure.time(function()
      return layer:matmul(x:t(), { transpose = true })
    end, CALLS)
    return seconds, is_product(layer, x[-1], y[{ {}, -1 }], true)
  end,
}

rows[#rows + 1] = {
  key = "dia_sampled",
  name = "its gradient, " .. LAYER,
  run = function()
    local layer = gb.dia.local_filters(PIXELS, PIXELS, 5, 4, 4)
    local x, delta, sum = gb.randn(BATCH, layer.rows), gb.randn(BATCH, layer.cols), 0
    local seconds = measure.time(function()
      return layer:sampled_matmul(x:t(), delta:t(), { out = layer })
    end, CALLS)
    for sample = 1, BATCH do
      sum = sum + x[{ sample, -1 }] * delta[{ sample, -2 }]
    end
    return seconds, measure.near(sum, layer:get(-1, -2), 1e-5)
  end,
}

return rows
