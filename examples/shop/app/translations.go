package app

// translations has the messages of the rules by language, then by code. The
// built-in codes bring their own.
var translations = map[string]map[string]string{
	"ru": {
		"session_expired":     "Сеанс истёк. Войдите снова.",
		"customers_only":      "Оформлять заказы могут только покупатели.",
		"order_not_found":     "Такого заказа нет.",
		"receipt_not_found":   "Списаний по этому заказу не найдено.",
		"card_declined":       "Карта отклонена.",
		"out_of_stock":        "Недостаточно товара {sku} на складе. Осталось: {available}.",
		"invalid_cart":        "В корзине есть ошибки.",
		"payment_unconfirmed": "Платёж мог пройти. Проверьте чек заказа, прежде чем платить снова.",
	},
	"uk": {
		"session_expired":     "Сеанс завершився. Увійдіть знову.",
		"customers_only":      "Оформлювати замовлення можуть лише покупці.",
		"order_not_found":     "Такого замовлення немає.",
		"receipt_not_found":   "Списань за цим замовленням не знайдено.",
		"card_declined":       "Картку відхилено.",
		"out_of_stock":        "Недостатньо товару {sku} на складі. Залишилося: {available}.",
		"invalid_cart":        "У кошику є помилки.",
		"payment_unconfirmed": "Платіж міг пройти. Перевірте чек замовлення, перш ніж платити знову.",
	},
}
