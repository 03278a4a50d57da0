-- Plots with too many segments for gnuplot are painted by gibbous, and look as gnuplot's would.
local gb = require "gibbous"
local h = require "spec.support.helpers"
local plots = require "spec.support.plots"

local BLUE, ORANGE = 0x2f6fb3, 0xee8222

h.each_device("a crowd of lines", function()
  local path = h.temporary_folder()
  local LIMITS = { x = { -1, 1 }, y = { -1, 1 } }

  -- Two lines with a shared x that is not in order, so that no point is left out: `laps` times round.
  local function loops(laps)
    local angle = gb.range(0, 100 * laps, h.F64) * (2 * math.pi / 100)
    return 0.9 * angle:cos(), gb.stack({ 0.3 * angle:sin() + 0.5, 1.5 * (2 * angle):sin() }, 2)
  end

  local function drawn(x, y)
    gb.plot.line(x, y, { file = path "p.png", limits = LIMITS })
    return plots.pixels(path "p.png")
  end

  -- Where the picture is nearer to a colour than to the white page or the other line.
  local function inked(pixels, color)
    local distance = 0
    for _, unit in ipairs { 1, 0x100, 0x10000 } do
      distance = distance + (pixels // unit % 256 - color // unit % 256):abs()
    end
    return distance:lt(90):nonzero():to "float32"
  end

  it("lies where gnuplot draws the same lines, and is cut at the axes", function()
    local few, many = drawn(loops(1)), drawn(loops(150))
    assert.same(few:shape(), many:shape())
    for _, color in ipairs { BLUE, ORANGE } do
      local theirs, ours = inked(few, color), inked(many, color)
      local distances = gb.cdist(theirs, ours)
      assert.is_true(#theirs > 500 and #ours > 500)
      -- The tolerance is for where the lines cross, and for soft edges.
      assert.is_true(distances:min(1):max() <= 4 and distances:min(2):max() <= 4)
      assert.is_true(distances:min(1):mean() < 0.6)
    end
  end)

  it("shows gaps, a lone point and a spike", function()
    local y = gb.full({ 2000, 20 }, h.NAN)
    y[{ { 1, 500 }, 1 }] = 0
    y[{ 250, 1 }] = 0.9
    y[{ 1500, 2 }] = -0.5
    local pixels = drawn(gb.linspace(-1, 1, 2000), y)
    local line, point = plots.box(pixels, BLUE), plots.box(pixels, ORANGE)
    assert.is_true(math.abs(line.right - line.left - 0.25 * 720) <= 4)
    assert.is_true(math.abs(line.bottom - line.top - 0.45 * 440) <= 4)
    assert.is_true(math.abs(point.left - line.left - 0.75 * 720) <= 4 and point.count <= 16)
    assert.is_true(math.abs(point.top - line.bottom - 0.25 * 440) <= 4)
  end)

  it("is drawn on the terminal too", function()
    local x, y = loops(1)
    local _, few = plots.printed(gb.plot.line, x, y, { limits = LIMITS })
    x, y = loops(150)
    local _, many = plots.printed(gb.plot.line, x, y, { limits = LIMITS })
    for _, mark in ipairs { "o", "x" } do
      h.close(select(2, few:gsub(mark, "")), select(2, many:gsub(mark, "")), 0.2)
    end
  end)

  it("gives gnuplot no more to draw as it grows #process", function()
    h.write(path "gnuplot", ('#!/bin/sh\nwc -c <data >>%s\necho picture\n'):format(path "sizes"))
    h.shell("chmod +x " .. path "gnuplot")
    local code = ("for n = 300, 3000, 2700 do gb.plot.line(gb.randn(n, 500), {file = %q}) end"):format(path "p.png")
    local output, status = h.shell(("PATH=%s:$PATH %s/bin/gibbous -e %s"):format(path "", h.build, h.quote(code)))
    assert.equal(0, status, output)
    assert.equal((4 * 720 * 440 .. "\n"):rep(2), h.read(path "sizes"))
  end)
end)
