-- Results whose rows do not start on 16 bytes, which a GPU's threads store in another pattern.
local array = require "spec.support.array"
local gb = require "gibbous"
local h = require "spec.support.helpers"
local statistics = require "spec.support.statistics"

h.each_device("an unaligned result", function()
  it("has every element of a map, whichever axis is long #kernels", function()
    for _, shape in ipairs { { 3, 5 }, { 2, 131 }, { 3, 1026 }, { 259, 3 }, { 70, 2, 7 }, { 2, 65, 63 } } do
      local a, row = array.new(shape, h.dyadic), array.new({ shape[#shape] }, h.dyadic)
      local expected = array.new(shape, function(index)
        return array.get(a, index) + row.values[index[#index]]
      end)
      h.close(expected.values, array.tensor(a) + array.tensor(row), 0, 0)
    end
  end)

  it("leaves what lies around a view #kernels", function()
    for _, length in ipairs { 1, 4, 127, 128, 129, 1030 } do
      local x = gb.zeros(length + 2)
      x:narrow(2, length):copy_(gb.range(1, length))
      local expected = h.list(length + 2, function(i)
        return i <= length + 1 and i - 1 or 0
      end)
      h.close(expected, x, 0, 0)
    end
  end)

  it("is transposed #kernels", function()
    for _, shape in ipairs { { 17, 19 }, { 33, 70 }, { 131, 65 } } do
      local a = array.new(shape, h.dyadic)
      local expected = h.matrix(shape[2], shape[1], function(i, j)
        return array.get(a, { j, i })
      end)
      h.close(expected, array.tensor(a):t():clone(), 0, 0)
    end
  end)

  it("is stored beside a reduction, which keeps the first of equal values #kernels", function()
    local both = gb.fuse(function(x, axis)
      return 2 * x, x:argmax(axis)
    end)
    for _, shape in ipairs { { 5, 101 }, { 3, 1001 }, { 2, 9001 }, { 300, 37 } } do
      local a = array.new(shape, function()
        return math.random(40)
      end)
      for axis = 1, 2 do
        local doubled, places = both(array.tensor(a), axis)
        h.close(a.values, doubled / 2, 0, 0)
        h.close(array.reduce(a, { axis }, statistics.argmax).values, places, 0, 0)
      end
    end
  end)

  it("is a softmax along any axis #kernels", function()
    local by_rows = { { { 4, 1001 }, 2 }, { { 70, 6 }, 2 }, { { 70, 10 }, 2 }, { { 33, 50 }, 2 } }
    for _, case in ipairs { { { 64, 37 }, 1 }, { { 65, 37 }, 1 }, { { 3, 10, 21 }, 2 }, table.unpack(by_rows) } do
      local a, axis = array.new(case[1], h.dyadic), case[2]
      local totals = array.reduce(a, { axis }, statistics.sum_exp)
      local expected = array.new(case[1], function(index)
        return math.exp(array.get(a, index)) / array.get(totals, index)
      end)
      assert.is_true(array.tensor(a):softmax(axis):is_contiguous())
      h.close(expected.values, array.tensor(a):softmax(axis), 2e-6, 0)
      h.close(expected.values, array.tensor(a):log_softmax(axis):exp(), 1e-5, 0)
    end
  end)

  it("is made of bytes, over several blocks #kernels", function()
    local n = 9001
    local thirds, fifths = (gb.range(1, n) % 3):eq(0), (gb.range(1, n) % 5):eq(0)
    local expected = h.list(n // 15, function(i)
      return 15 * i
    end)
    h.close(expected, (thirds & fifths):flatnonzero())
    local out = gb.zeros(n + 1, { dtype = "bool" })
    gb.logical_and(thirds, fifths, { out = out:narrow(2, n) })
    h.close(expected, out:flatnonzero() - 1)
  end)
end)
