site { start = args.start, delay = 0 }

function on.start(page)
  local heading = page:text("h1")
  for n = 1, tonumber(args.items) do
    emit { id = n, name = "Product " .. n, price = n % 500 + 0.5, page = heading }
  end
end
