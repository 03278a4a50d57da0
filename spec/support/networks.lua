-- The layers of gb.nn by their formulas, in plain Lua. An array is a flat list with its shape in the field
-- `shape`, and the formulas count from 0.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local ref = {}

function ref.array(shape, f)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  local array = h.list(count, f or function()
    return 0
  end)
  array.shape = shape
  return array
end

-- So few values that sums of their products are exact in float32 and in TF32, and windows are full of ties.
function ref.small(shape)
  return ref.array(shape, function()
    return math.random(-3, 3)
  end)
end

function ref.normal(shape)
  return ref.array(shape, h.gaussian)
end

function ref.tensor(array, dtype)
  return gb.tensor(table.move(array, 1, #array, 1, {}), { dtype = dtype or "float32" }):reshape(array.shape)
end

function ref.matches(array, tensor, dtype, tolerance, context)
  local want, got = table.concat(array.shape, "x") .. " " .. dtype, table.concat(tensor:shape(), "x")
  assert(want == got .. " " .. tensor:dtype(), ("expected %s, got %s %s"):format(want, got, tensor:dtype()))
  h.close(array, tensor, tolerance, 1, context)
end

local function at(shape, n, c, i, j)
  return ((n * shape[2] + c) * shape[3] + i) * shape[4] + j + 1
end

local function each(shape, f)
  local index = 0
  for n = 0, shape[1] - 1 do
    for c = 0, shape[2] - 1 do
      for i = 0, shape[3] - 1 do
        for j = 0, shape[4] - 1 do
          index = index + 1
          f(index, n, c, i, j)
        end
      end
    end
  end
end

local function two(value)
  return type(value) == "table" and value or { value, value }
end

-- Calls f with the index, and the place in the window, of each pixel of a window that is inside the image.
local function under(shape, n, c, top, left, k, f)
  for u = 0, k[1] - 1 do
    for v = 0, k[2] - 1 do
      if top + u >= 0 and top + u < shape[3] and left + v >= 0 and left + v < shape[4] then
        f(at(shape, n, c, top + u, left + v), u, v)
      end
    end
  end
end

local function windowed(shape, channels, k, s, pad)
  return {
    shape[1],
    channels,
    (shape[3] + 2 * pad[1] - k[1]) // s[1] + 1,
    (shape[4] + 2 * pad[2] - k[2]) // s[2] + 1,
  }
end

-- Returns y, a random delta, and the gradients for x and w.
function ref.conv2d(x, w, options, random)
  local k, s, pad = { w.shape[3], w.shape[4] }, two(options.stride or 1), two(options.padding or 0)
  local groups = options.channels and #options.channels or options.groups or 1
  local y, dx, dw = ref.array(windowed(x.shape, w.shape[1], k, s, pad)), ref.array(x.shape), ref.array(w.shape)
  local delta = (random or ref.small)(y.shape)
  each(y.shape, function(o, n, f, i, j)
    local g = f * groups // w.shape[1]
    for c = 0, w.shape[2] - 1 do
      local channel = options.channels and options.channels[g + 1][c + 1] - 1 or g * w.shape[2] + c
      under(x.shape, n, channel, i * s[1] - pad[1], j * s[2] - pad[2], k, function(p, u, v)
        local q = at(w.shape, f, c, u, v)
        y[o], dx[p], dw[q] = y[o] + w[q] * x[p], dx[p] + delta[o] * w[q], dw[q] + delta[o] * x[p]
      end)
    end
  end)
  return y, delta, dx, dw
end

local function first_maximum(x, places)
  local best = places[1]
  for _, p in ipairs(places) do
    if x[p] ~= x[p] then
      return p
    end
    best = x[p] > x[best] and p or best
  end
  return best
end

-- Returns y, a random delta, and the gradient.
function ref.pool(kind, x, k, options)
  k = two(k)
  local s, pad = two(options.stride or k), two(options.padding or 0)
  local y, dx = ref.array(windowed(x.shape, x.shape[2], k, s, pad)), ref.array(x.shape)
  local delta, share = ref.small(y.shape), kind == "max" and 1 or 1 / (k[1] * k[2])
  each(y.shape, function(o, n, c, i, j)
    local places = {}
    under(x.shape, n, c, i * s[1] - pad[1], j * s[2] - pad[2], k, function(p)
      places[#places + 1] = p
    end)
    for _, p in ipairs(kind == "max" and { first_maximum(x, places) } or places) do
      y[o], dx[p] = y[o] + share * x[p], dx[p] + share * delta[o]
    end
  end)
  return y, delta, dx
end

local function neighborhoods(name, shape, k, blocked)
  local all = {}
  each(shape, function(o, n, c, i, j)
    all[o] = {}
    if name == "cross_channel_norm" then
      local first = blocked and c // k * k or c - k // 2
      for other = math.max(first, 0), math.min(first + k, shape[2]) - 1 do
        table.insert(all[o], at(shape, n, other, i, j))
      end
    else
      under(shape, n, c, i - two(k)[1] // 2, j - two(k)[2] // 2, two(k), function(p)
        table.insert(all[o], p)
      end)
    end
  end)
  return all
end

-- Returns y, D, a random delta, and the gradient.
function ref.normalize(name, x, k, a, b, blocked)
  local near, delta = neighborhoods(name, x.shape, k, blocked), ref.normal(x.shape)
  local mean = name == "contrast_norm" and 1 / (two(k)[1] * two(k)[2]) or 0
  local m, D, y, T, dx = {}, ref.array(x.shape), ref.array(x.shape), ref.array(x.shape), ref.array(x.shape)
  for i = 1, #x do
    m[i] = x[i]
    for _, j in ipairs(near[i]) do
      m[i] = m[i] - mean * x[j]
    end
  end
  for i = 1, #x do
    D[i] = 1
    for _, j in ipairs(near[i]) do
      D[i] = D[i] + a * m[j] ^ 2
    end
    y[i] = x[i] * D[i] ^ -b
    for _, j in ipairs(near[i]) do
      T[j] = T[j] - 2 * a * b * delta[i] * y[i] / D[i]
    end
  end
  for i = 1, #x do
    dx[i] = dx[i] + delta[i] * D[i] ^ -b + m[i] * T[i]
    for _, j in ipairs(near[i]) do
      dx[j] = dx[j] - mean * m[i] * T[i]
    end
  end
  return y, D, delta, dx
end

-- Returns y, a random delta, and the gradient.
function ref.group_reduce(x, axis, n, op, eps)
  local shape = { table.unpack(x.shape) }
  shape[axis] = shape[axis] // n
  local y, delta, dx = ref.array(shape), ref.small(shape), ref.array(x.shape)
  each(shape, function(o, ...)
    local places, squares, sum = {}, 0, 0
    for t = 1, n do
      local index = { ... }
      index[axis] = index[axis] * n + t - 1
      places[t] = at(x.shape, table.unpack(index))
      squares, sum = squares + x[places[t]] ^ 2, sum + x[places[t]]
    end
    local best = first_maximum(x, places)
    y[o] = ({
      norm = (squares + eps) ^ 0.5,
      max = x[best],
      sum_squares = squares,
      first = x[places[1]],
      mean = sum / n,
    })[op]
    for _, p in ipairs(places) do
      dx[p] = delta[o]
        * ({
          norm = y[o] == 0 and 0 or x[p] / y[o],
          max = p == best and 1 or 0,
          sum_squares = 2 * x[p],
          first = p == places[1] and 1 or 0,
          mean = 1 / n,
        })[op]
    end
  end)
  return y, delta, dx
end

-- The pixels from `start` (from 1) on, `s` apart. Returns y, a random delta, and the gradient.
function ref.pick(x, start, s, size)
  start, s = two(start), two(s)
  size = size
    or { math.ceil((x.shape[3] - start[1] + 1) / s[1]), math.ceil((x.shape[4] - start[2] + 1) / s[2]) }
  local y, dx = ref.array { x.shape[1], x.shape[2], size[1], size[2] }, ref.array(x.shape)
  local delta = ref.small(y.shape)
  each(y.shape, function(o, n, c, i, j)
    local p = at(x.shape, n, c, start[1] - 1 + i * s[1], start[2] - 1 + j * s[2])
    y[o], dx[p] = x[p], delta[o]
  end)
  return y, delta, dx
end

function ref.blur1d(x, kernel, axis)
  local y, radius = ref.array(x.shape), #kernel // 2
  each(x.shape, function(o, ...)
    for j = -radius, radius do
      local index = { ... }
      index[axis] = index[axis] - j
      if index[axis] >= 0 and index[axis] < x.shape[axis] then
        y[o] = y[o] + kernel[j + radius + 1] * x[at(x.shape, table.unpack(index))]
      end
    end
  end)
  return y
end

-- Each pixel counts by a triangle around the source position.
function ref.resize(x, size, scale)
  size, scale = two(size), two(scale)
  local y = ref.array { x.shape[1], x.shape[2], size[1], size[2] }
  local function weight(axis, i, pixel)
    local from, to = x.shape[axis + 2], size[axis]
    local source = (i + 0.5 - to / 2) * (scale[axis] or from / to) + from / 2 - 0.5
    return math.max(0, 1 - math.abs(math.max(0, math.min(from - 1, source)) - pixel))
  end
  each(y.shape, function(o, n, c, i, j)
    under(x.shape, n, c, 0, 0, { x.shape[3], x.shape[4] }, function(p, u, v)
      y[o] = y[o] + weight(1, i, u) * weight(2, j, v) * x[p]
    end)
  end)
  return y
end

-- Filters are runs of `length` elements.
function ref.renorm(w, length, radius)
  return ref.array(w.shape, function(i)
    local first, squares = (i - 1) // length * length, 0
    for j = first + 1, first + length do
      squares = squares + w[j] ^ 2
    end
    return squares == 0 and 0 or w[i] * math.min(1, radius / squares ^ 0.5)
  end)
end

-- The ways to convolve that a device has.
function ref.methods(device)
  local by_cudnn = device ~= "cpu" and h.with(gb.nn.conv2d_method(device) == "cudnn", "cuDNN", "by cudnn")
  local methods = device == "cpu" and { "unfold" } or { "unfold", "auto" } -- which sums few channels directly
  methods[#methods + 1] = by_cudnn and "cudnn" or nil
  return methods
end

function ref.with(options, more)
  local merged = {}
  for _, part in ipairs { options, more } do
    for key, value in pairs(part) do
      merged[key] = value
    end
  end
  return merged
end

return ref
