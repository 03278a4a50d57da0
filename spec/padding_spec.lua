-- tile, pad and nn.unfold, which only move elements, and so must equal NumPy's exactly.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local function numbered(shape)
  local x = gb.empty(shape)
  return gb.range(1, x:numel(), { dtype = "float32" }):reshape(shape)
end

local function as_python(list)
  return type(list) ~= "table" and tostring(list) or "[" .. table.concat(
    h.list(#list, function(i)
      return as_python(list[i])
    end),
    ","
  ) .. "]"
end

h.each_device("tiling, padding and unfolding", function()
  local path = h.temporary_folder()

  -- Each case is a tensor, our result, and NumPy's expression of x.
  local function compare(cases, preamble)
    local inputs, lines = {}, { preamble or "" }
    for i, case in ipairs(cases) do
      inputs["x" .. i] = case[1]
      lines[i + 1] = ("x = x%d; out['y%d'] = %s"):format(i, i, case[3])
    end
    local expected = h.python(path, inputs, table.concat(lines, "\n"))
    for i, case in ipairs(cases) do
      assert.same(expected["y" .. i]:shape(), case[2]:shape(), case[3])
      assert.is_true(expected["y" .. i]:equal(case[2]) and case[1]:dtype() == case[2]:dtype(), case[3])
    end
  end

  if h.with_python("numpy", "tile, pad and unfold beside NumPy's") then
    it("tiles as NumPy does", function()
      local cases = {}
      for _, shape in ipairs { {}, { 3 }, { 2, 1, 3 }, { 0, 2 }, { 2, 2, 1, 2, 2, 2, 2 } } do
        for _, reps in ipairs { 1, 2, { 2, 3 }, { 3, 0 }, { 2, 1, 2, 3, 2, 1, 2, 2 } } do
          local x = numbered(shape)
          table.insert(cases, { x, x:tile(reps), ("np.tile(x, %s)"):format(as_python(reps)) })
        end
      end
      compare(cases)
    end)

    it("pads as NumPy does, by more than the tensor's size too #kernels", function()
      local cases = {}
      for _, mode in ipairs { "constant", "edge", "reflect", "symmetric", "wrap" } do
        local function add(x, widths)
          local expression = ("np.pad(x, %s, '%s')"):format(as_python(widths), mode)
          local in_a_scan = gb.scan(function(own)
            return own:pad(widths, mode)
          end, x:unsqueeze(1))
          table.insert(cases, { x, x:pad(widths, mode), expression })
          table.insert(cases, { x, in_a_scan[1], expression })
        end
        for size = 1, 4 do
          add(numbered { size }, 13)
          add(numbered { size }, { 0, 2 })
        end
        add(numbered({ 4, 3 }):t(), { { 1, 2 }, { 3, 0 } })
        add(numbered({ 2, 3, 2 }):to "uint8", { { 1, 1 } })
        add(numbered { 200, 170 }, { 2, 1 })
        add(numbered({ 2, 1, 3, 5 }):to "int64", { { 0, 3 }, { 2, 1 }, { 1, 0 }, { 7, 4 } })
        add(numbered { 2, 1, 2, 1, 2 }, 1)
      end
      compare(cases)
    end)

    it("unfolds as NumPy's sliding windows do", function()
      local cases, x = {}, numbered { 2, 3, 6, 7 }
      local uneven = { { 2, 3 }, { 2, 1 }, { 1, 2 }, { 1, 2 } } -- k, stride, padding, dilation
      for _, case in ipairs { { 3, 1, 0, 1 }, uneven, { 1, 4, 0, 1 }, { { 6, 7 }, 1, 0, 1 } } do
        for _, images in ipairs { x, x:to("int64")[{ {}, { 2, 3 }, { -1, 1, -1 } }] } do
          local columns = gb.nn.unfold(images, case[1], { stride = case[2], padding = case[3], dilation = case[4] })
          table.insert(cases, { images, columns, ("unfold(x, *%s)"):format(as_python(case)) })
        end
      end
      compare(cases, [=[
def unfold(x, *settings):
    k, s, p, d = (np.broadcast_to(pair, 2) for pair in settings)
    x = np.pad(x, [(0, 0), (0, 0), (p[0], p[0]), (p[1], p[1])])
    windows = np.lib.stride_tricks.sliding_window_view(x, tuple((k - 1) * d + 1), (2, 3))
    windows = windows[:, :, ::s[0], ::s[1], ::d[0], ::d[1]]
    return windows.transpose(0, 1, 4, 5, 2, 3).reshape(len(x), x.shape[1] * k.prod(), -1)]=])
    end)
  end

  it("pads chosen axes, with any value that the type holds", function()
    local x = gb.ones(1, 1)
    h.close({ { h.NAN, 1, h.NAN } }, x:pad(1, { axis = -1, constant_values = h.NAN }))
    assert.same({ 2, 6 }, x:pad({ { 2, 3 }, { 0, 1 } }, { axis = { 2, 1 }, mode = "edge" }):shape())
    assert.same({ true, false }, gb.tensor({ false }):pad({ 1, 0 }, { constant_values = true }):totable())
    assert.equal((1 << 60) + 1, x:to("int64"):pad(1, { constant_values = (1 << 60) + 1 })[1][1])
    assert.same({ 0, 0 }, gb.zeros(0):pad(1):totable())
    h.fails("must be a value that uint8 can hold, got -1", gb.pad, x:to "uint8", 1, { constant_values = -1 })
    h.fails('constant_values needs the mode "constant"', gb.pad, x, 1, "wrap", { constant_values = 1 })
    h.fails('only the mode "constant" can pad axis 1, which is empty', gb.pad, gb.zeros(0), 1, "edge")
    h.fails("a width must be in 0..", gb.pad, x, -1)
    h.fails("a pair for each of the 2 axes, got 3", gb.pad, x, { { 1, 1 }, { 1, 1 }, { 1, 1 } })
    h.fails("the window must fit", gb.nn.unfold, gb.ones(4, 4), 3, { dilation = 2 })
  end)

  it("returns copies", function()
    local x = gb.ones(2, 2)
    for _, result in ipairs { x:tile(1), x:pad(0), gb.nn.unfold(x, 1) } do
      result:fill_(7)
    end
    assert.equal(4, x:sum())
  end)

  it("works on the rows of a scan, and when fused", function()
    local function step(image)
      return gb.nn.unfold(image, 2), gb.nn.unfold((2 * image):pad(1, "reflect"):tile { 1, 2 }, 3):sum(1)
    end
    local X = numbered { 5, 3, 4 }
    local columns, sums = gb.scan(step, X)
    for i = 1, #X do
      h.close({ step(X[i]) }, { columns[i], sums[i] })
      h.close({ step(X[i]) }, { gb.fuse(step)(X[i]) })
    end
  end)
end)
