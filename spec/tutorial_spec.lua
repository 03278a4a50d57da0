-- The tutorial, as written, on tables less tidy than the one that it makes up.
local gb = require "gibbous"
local h = require "spec.support.helpers"

local KINDS = { { "cooking", 240, 9, 1.1, 8 }, { "dessert", 160, 14, 0.4, 7 }, { "cider", 90, 13, 0.7, 5 } }

-- Row 10 has no measurements, row 20 no variety, and rows that are wholly empty follow rows 30 and 40.
local function apples(orchard_position)
  local lines, varieties = {}, {}
  for i = 0, 90 do
    local kind = KINDS[i % 3 + 1]
    local cells = h.list(5, function(j)
      return j == 1 and kind[1] or i == 10 and "" or ("%.2f"):format(kind[j] * (0.9 + math.random() / 5))
    end)
    cells = i == 0 and { "variety", "weight", "sugar", "acid", "firmness" } or cells
    cells[1] = i == 20 and "" or cells[1]
    varieties[#varieties + 1] = i > 0 and i ~= 10 and cells[1] or nil
    table.insert(cells, orchard_position, i == 0 and "orchard" or i % 2 == 0 and "north" or "south")
    lines[#lines + 1] = table.concat(cells, ",") .. (i == 30 and "\n,,,,," or i == 40 and "\n" or "")
  end
  return table.concat(lines, "\n"), varieties
end

h.each_device("the tutorial #process", function(device)
  local path = h.temporary_folder()
  local page = h.read "docs/tutorial.md"

  local function run(arguments)
    local command = "scripts=$PWD/scripts; cd %s && rm -f units.csv && %s/bin/gibbous --device %s %s </dev/null"
    local output, status = h.shell(command:format(path "", h.build, device, arguments))
    assert.equal(0, status, output)
    return output
  end

  -- Each row that has measurements is in units.csv, and no unit has two varieties.
  local function check_units(varieties)
    local units, info = gb.load(path "units.csv", { columns = { "variety", "unit" }, info = true })
    local variety_on = {}
    assert.equal(#varieties, #units)
    for i, row in ipairs(units:totable()) do
      assert.equal(varieties[i], info.categories.variety[row[1]] or "")
      if varieties[i] ~= "" then
        variety_on[row[2]] = variety_on[row[2]] or varieties[i]
        assert.equal(variety_on[row[2]], varieties[i])
      end
    end
  end

  for _, position in ipairs { 1, 2, 6 } do
    it("runs on a table with empty rows, and more text in column " .. position, function()
      local bytes, varieties = apples(position)
      h.write(path "apples.csv", bytes)
      run('"$scripts"/' .. page:match "```sh\ngibbous scripts/(.-)\n")
      check_units(varieties)

      local steps = {}
      for code in page:match("## 3%..*"):gmatch "```lua\n(.-)```" do
        steps[#steps + 1] = code
      end
      run("-l gb=gibbous " .. h.write(path "steps.lua", table.concat(steps)))
      check_units(varieties)
      assert.equal(4, gb.som.load(path "apples.som").dim)
    end)
  end
end)
