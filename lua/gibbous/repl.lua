-- The read-eval-print loop of the executable.

---@param prompt string
---@return string?
local function read_line(prompt)
  io.stdout:write(prompt)
  io.stdout:flush()
  return io.stdin:read "l"
end

---Reads lines until they make an expression or a whole statement.
---@return function|false|nil chunk false for a syntax error, nil at the end of input
---@return string? message
local function read_chunk()
  local text = read_line(tostring(rawget(_G, "_PROMPT") or "> "))
  while text do
    local expression, unfinished = load("return " .. text, "=stdin")
    local chunk, message = expression, nil
    if not chunk then
      chunk, message = load(text, "=stdin")
    end
    if chunk or not (tostring(message):find "<eof>$" or tostring(unfinished):find "<eof>$") then
      return chunk or false, message
    end
    local more = read_line(tostring(rawget(_G, "_PROMPT2") or ">> "))
    if not more then
      return false, message
    end
    text = text .. "\n" .. more
  end
end

---@param ... any
local function show(...)
  if select("#", ...) > 0 then
    print(...)
  end
end

---@param protected_call fun(f: function, ...): boolean, ... as pcall, and stops at Ctrl-C
return function(protected_call)
  for chunk, message in read_chunk do
    local ok = chunk
    if chunk then
      ok, message = protected_call(function()
        show(chunk())
      end)
    end
    if not ok then
      io.stdout:flush()
      io.stderr:write(message, "\n")
    end
  end
  io.stdout:write "\n"
end
