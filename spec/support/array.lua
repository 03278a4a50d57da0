-- A dense array in plain Lua: the reference that tensors are compared with. Indices count from 1.
local array = {}

function array.numel(shape)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  return count
end

-- Calls f(index) for each position in row-major order, reusing one table.
function array.each(shape, f)
  local index = {}
  for axis = 1, #shape do
    index[axis] = 1
  end
  for _ = 1, array.numel(shape) do
    f(index)
    for axis = #shape, 1, -1 do
      index[axis] = index[axis] % shape[axis] + 1
      if index[axis] > 1 then
        break
      end
    end
  end
end

function array.new(shape, f)
  local values, count = {}, 0
  array.each(shape, function(index)
    count = count + 1
    values[count] = f(index)
  end)
  return { shape = shape, values = values }
end

-- The flat position of an index, which may have more axes than the shape broadcasts to.
local function position(shape, index)
  local at = 0
  for axis, size in ipairs(shape) do
    at = at * size + (size == 1 and 0 or index[#index - #shape + axis] - 1)
  end
  return at + 1
end

function array.get(a, index)
  return a.values[position(a.shape, index)]
end

-- Applies f to the list of values along `axes`, which stay as axes of size 1.
function array.reduce(a, axes, f)
  local shape, lists, next_value = table.move(a.shape, 1, #a.shape, 1, {}), {}, 0
  for _, axis in ipairs(axes) do
    shape[axis] = 1
  end
  for i = 1, array.numel(shape) do
    lists[i] = {}
  end
  array.each(a.shape, function(index)
    local list = lists[position(shape, index)]
    next_value = next_value + 1
    list[#list + 1] = a.values[next_value]
  end)
  for i, list in ipairs(lists) do
    lists[i] = f(list)
  end
  return { shape = shape, values = lists }
end

function array.tensor(a, dtype)
  return require("gibbous").tensor(a.values, { dtype = dtype }):reshape(a.shape)
end

return array
