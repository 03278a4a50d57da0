-- Reductions of a plain list, by their definitions.
local statistics = {}

local function fold(start, f)
  return function(list)
    local result = start
    for _, x in ipairs(list) do
      result = f(result, x)
    end
    return result
  end
end

statistics.sum = fold(0, function(s, x) return s + x end)
statistics.sum_squares = fold(0, function(s, x) return s + x * x end)
statistics.norm1 = fold(0, function(s, x) return s + math.abs(x) end)
statistics.sum_exp = fold(0, function(s, x) return s + math.exp(x) end)
statistics.prod = fold(1, function(s, x) return s * x end)
statistics.min = fold(math.huge, math.min)
statistics.max = fold(-math.huge, math.max)
statistics.any = fold(false, function(s, x) return s or x ~= 0 end)
statistics.all = fold(true, function(s, x) return s and x ~= 0 end)
function statistics.mean(list) return statistics.sum(list) / #list end
function statistics.norm2(list) return math.sqrt(statistics.sum_squares(list)) end
function statistics.logsumexp(list) return math.log(statistics.sum_exp(list)) end
function statistics.std(list) return math.sqrt(statistics.var(list)) end
function statistics.median(list) return statistics.quantile(list, 0.5) end

for _, extreme in ipairs { "min", "max" } do
  statistics["arg" .. extreme] = function(list)
    local best = statistics[extreme](list)
    for i, x in ipairs(list) do
      if x == best then
        return i
      end
    end
  end
end

local function comoment(xs, ys)
  local x_mean, y_mean, sum = statistics.mean(xs), statistics.mean(ys), 0
  for i, x in ipairs(xs) do
    sum = sum + (x - x_mean) * (ys[i] - y_mean)
  end
  return sum
end

function statistics.var(list)
  return comoment(list, list) / #list
end

function statistics.pearson(xs, ys)
  return comoment(xs, ys) / math.sqrt(comoment(xs, xs) * comoment(ys, ys))
end

function statistics.quantile(list, q)
  local sorted = table.move(list, 1, #list, 1, {})
  table.sort(sorted)
  local place = q * (#list - 1) + 1
  local below, above = sorted[math.floor(place)], sorted[math.ceil(place)]
  return below + (above - below) * (place % 1)
end

return statistics
