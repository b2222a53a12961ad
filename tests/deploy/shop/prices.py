def price_of(item):
    return len(item)
