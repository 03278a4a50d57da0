-- Runs gnuplot on a figure's layers. It works in a private folder, on files with fixed names, and reads users'
-- text only as octal escapes, so nothing that they write is ever a command, to it or to the shell.
local check = require "gibbous.support.check"
local core = require "gibbous.core"
local strokes = require "gibbous.plot.strokes"
local gb = core.gb

local NOT_FOUND = 127 -- the shell's status
local LONGEST_PATH = 3000
local FILES = { "script", "data", "errors", "picture.png" }

---@class gibbous.plot.Job
---@field folder string
---@field lines string[]
---@field clauses string[] of the plot command
---@field chunks string[] of the data file
---@field offset integer their length
local Job = {}
Job.__index = Job

local gnuplot = {}

---@param text string
---@return string
function gnuplot.quote(text)
  return '"' .. text:gsub(".", function(byte)
    return ("\\%03o"):format(byte:byte())
  end) .. '"'
end

---@param color integer
---@return string
function gnuplot.color(color)
  return ("rgb '#%06x'"):format(color)
end

---A plot whose axes both run from 0 to 1. Close it to remove its folder.
---@param terminal string
---@return gibbous.plot.Job
function gnuplot.start(terminal)
  local pipe <close> = assert(io.popen "command -p mktemp -d 2>&1")
  local folder = pipe:read("a"):gsub("\n$", "")
  if folder:find "^mktemp:" or not folder:find "/" then
    check.fail("cannot make a temporary folder: %s", folder)
  end
  local lines = { "set encoding utf8", "set terminal " .. terminal .. " noenhanced" }
  lines[3] = "set xrange [0:1]; set yrange [0:1]; set cbrange [0:1]; set clip two; unset key"
  return setmetatable({ folder = folder, lines = lines, clauses = {}, chunks = {}, offset = 0 }, Job)
end

function Job:__close()
  for _, name in ipairs(FILES) do
    os.remove(self.folder .. "/" .. name)
  end
  os.remove(self.folder)
end

---@param format string
---@param ... any
function Job:command(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---@param format string
---@param ... any
function Job:clause(format, ...)
  self.clauses[#self.clauses + 1] = format:format(...)
end

---@param x gibbous.Tensor
---@return string source how a clause names it
function Job:store(x)
  local bytes, offset = core.to_bytes(x), self.offset
  self.chunks[#self.chunks + 1], self.offset = bytes, offset + #bytes
  return ("'data' binary skip=%d"):format(offset)
end

---@param rows gibbous.Tensor
---@return string source
function Job:records(rows)
  return ("%s record=%d format='%%%dfloat64'"):format(self:store(rows:to "float64"), #rows, rows:size(2))
end

---@class gibbous.plot.Pen
---@field area? integer[] the width and height inside the axes, if the picture is made of pixels
---@field smooth? boolean whether lines have soft edges
---@field line number width
---@field point fun(count: integer): string its type and size
---@field resolution? integer pixels that a small image is enlarged to, where a viewer would blur it
---@field seam? fun(count: integer): boolean whether to part that many polygons with white lines

---@type table<string, fun(job: gibbous.plot.Job, layer: table, pen: gibbous.plot.Pen)>
local STYLES = {}

-- Cairo's time for a path grows with how often it crosses itself. A variable colour makes each segment a path.
function STYLES.lines(job, layer, pen)
  local color = #layer.data > LONGEST_PATH and (":(%d) linecolor rgb variable"):format(layer.color)
    or " linecolor " .. gnuplot.color(layer.color)
  job:clause("%s using 1:2%s linewidth %g with lines", job:records(layer.data), color, pen.line)
end

function STYLES.points(job, layer, pen)
  local rows = gb.cat({ layer.data, layer.color:to("float64"):unsqueeze(2) }, 2)
  job:clause("%s using 1:2:3 with points %s lc rgb variable", job:records(rows), pen.point(#rows))
end

-- A clause has one fill, so there is one for each colour. NaN ends a polygon.
function STYLES.polygons(job, layer, pen)
  local first = layer.data[{ {}, { 1, 1 } }]
  local rings = gb.cat({ layer.data, first, first * (0 / 0) }, 2)
  for _, color in ipairs(layer.color:unique():totable()) do
    local source = job:records(rings[layer.color:eq(color)]:flatten(1, 2))
    job:clause("%s using 1:2 with filledcurves closed fill solid lw 1 lc %s", source, gnuplot.color(color))
  end
  if pen.seam and pen.seam(#rings) then
    job:clause("%s using 1:2 with lines lw 1 lc rgb 'white'", job:records(rings:flatten(1, 2)))
  end
end

function STYLES.image(job, layer, pen)
  local pixels, margin = layer.data:flip(2), layer.margin or 0
  for along = 2, 3 do -- gnuplot cannot tell the size of a single row or column
    local size = pixels:size(along)
    local repeats = math.max((pen.resolution or 2) // size, 1)
    pixels = pixels:index_select(gb.range(0, size * repeats - 1, { device = "cpu" }) // repeats + 1, along)
  end
  local dx, dy = 1 / pixels:size(3), (1 - 2 * margin) / pixels:size(2)
  job:clause(
    "%s array=(%d,%d) format='%%4uchar' dx=%.17g dy=%.17g origin=(%.17g,%.17g) using 1:2:3:4 with rgbalpha",
    job:store(pixels:permute(2, 3, 1)),
    pixels:size(3),
    pixels:size(2),
    dx,
    dy,
    dx / 2,
    margin + dy / 2
  )
end

---@param layers gibbous.plot.Layer[]
---@param pen gibbous.plot.Pen
function Job:layers(layers, pen)
  if pen.area and strokes.are_crowded(layers) then
    layers = { strokes.paint(layers, pen) }
  end
  for _, layer in ipairs(layers) do
    if #layer.data > 0 then
      STYLES[layer.style](self, layer, pen)
    end
  end
end

---@param path string
---@return string
function gnuplot.read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a" or ""
end

---@return string path of the picture, until the job is closed; its name ends in .png, whatever its format
function Job:run()
  self:clause "NaN" -- so that there is always something to plot
  self:command("plot %s", table.concat(self.clauses, " notitle, "))
  core.write_bytes(self.folder .. "/script", table.concat(self.lines, "\n") .. "\n")
  core.write_bytes(self.folder .. "/data", table.concat(self.chunks))
  local folder = "'" .. self.folder:gsub("'", "'\\''") .. "'"
  local shell = "cd %s && gnuplot --default-settings script </dev/null >picture.png 2>errors"
  local ok, _, status = assert(io.popen(shell:format(folder))):close()
  local path = self.folder .. "/picture.png"
  if status == NOT_FOUND then
    check.fail "plots need gnuplot 5.4 or later on the PATH; on Debian or Ubuntu: sudo apt install gnuplot-nox"
  elseif not ok or gnuplot.read(path) == "" then
    local said = gnuplot.read(self.folder .. "/errors"):match "([^\n]*)%s*$"
    check.fail("gnuplot failed with status %d%s", status, said ~= "" and ": " .. said:sub(1, 300) or "")
  end
  return path
end

return gnuplot
