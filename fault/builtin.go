package fault

import (
	"net/http"

	"github.com/staunch/staunch/internal/mark"
)

type builtinEntry struct {
	Entry
	wording wording
}

func words(en, ru, uk string) wording { return wording{english: en, "ru": ru, "uk": uk} }

func general(kind Kind, w wording) builtinEntry {
	return builtinEntry{Entry{Code: string(kinds[kind].code), Kind: kind}, w}
}

func particular(code mark.Code, kind Kind, status int, w wording) builtinEntry {
	return builtinEntry{Entry{Code: string(code), Kind: kind, Status: status}, w}
}

func (e builtinEntry) permanent() builtinEntry {
	e.Permanent = true
	return e
}

var ourSide = words("Something went wrong on our side.", "На нашей стороне произошла ошибка.", "На нашому боці сталася помилка.")

// builtinEntries has one general entry for each kind, then the particular ones.
var builtinEntries = []builtinEntry{
	general(Canceled, words("The request was cancelled.", "Запрос отменён.", "Запит скасовано.")),
	general(Unknown, ourSide),
	general(InvalidArgument, words("The request is not valid.", "Запрос составлен неверно.", "Запит складено неправильно.")),
	general(DeadlineExceeded, words(
		"The request took too long. It may or may not have been carried out.",
		"Время ожидания истекло. Неизвестно, выполнен ли запрос.",
		"Час очікування минув. Невідомо, чи виконано запит.")),
	general(NotFound, words("Nothing was found.", "Ничего не найдено.", "Нічого не знайдено.")),
	general(AlreadyExists, words("This already exists.", "Такая запись уже существует.", "Такий запис уже існує.")),
	general(PermissionDenied, words("You are not allowed to do this.", "У вас нет прав на это действие.", "Ви не маєте прав на цю дію.")),
	general(ResourceExhausted, words("A limit was reached. Try again later.", "Достигнут лимит. Повторите попытку позже.", "Досягнуто ліміту. Спробуйте пізніше.")),
	general(FailedPrecondition, words("This cannot be done in the current state.", "В текущем состоянии это невозможно.", "У поточному стані це неможливо.")),
	general(Aborted, words(
		"The request conflicted with another one. Try again.",
		"Возник конфликт с другим запросом. Повторите попытку.",
		"Виник конфлікт з іншим запитом. Спробуйте ще раз.")),
	general(OutOfRange, words("A value is out of range.", "Значение выходит за допустимые пределы.", "Значення виходить за допустимі межі.")),
	general(Unimplemented, words("This is not supported.", "Это действие не поддерживается.", "Ця дія не підтримується.")),
	general(Internal, ourSide),
	general(Unavailable, words("The service is temporarily unavailable.", "Сервис временно недоступен.", "Сервіс тимчасово недоступний.")),
	general(DataLoss, ourSide),
	general(Unauthenticated, words("You need to sign in.", "Необходимо войти в систему.", "Потрібно увійти в систему.")),

	particular(mark.NetworkFailure, Unavailable, http.StatusBadGateway, words(
		"The connection to a service that we depend on failed.",
		"Произошёл сбой связи с внешним сервисом.",
		"Стався збій зв’язку із зовнішнім сервісом.")),
	particular(mark.TLSFailure, Unavailable, http.StatusBadGateway, words(
		"A secure connection to a service that we depend on could not be made.",
		"Не удалось установить защищённое соединение с внешним сервисом.",
		"Не вдалося встановити захищене з’єднання із зовнішнім сервісом.")).permanent(),
	particular(mark.DependencyFailed, Unavailable, http.StatusBadGateway, words(
		"A service that we depend on failed.", "Во внешнем сервисе произошёл сбой.", "У зовнішньому сервісі стався збій.")),
	particular(mark.DependencyUnavailable, Unavailable, http.StatusServiceUnavailable, words(
		"A service that we depend on is temporarily unavailable.", "Внешний сервис временно недоступен.", "Зовнішній сервіс тимчасово недоступний.")),
	particular(mark.OutcomeUnknown, Unavailable, http.StatusBadGateway, words(
		"We could not confirm whether the request was carried out. Check before you repeat it.",
		"Не удалось подтвердить, выполнен ли запрос. Проверьте результат, прежде чем повторять попытку.",
		"Не вдалося підтвердити, чи виконано запит. Перевірте результат, перш ніж повторювати спробу.")).permanent(),
	particular(mark.Overloaded, Unavailable, http.StatusServiceUnavailable, words(
		"The service is busy. Try again shortly.", "Сервис перегружен. Повторите попытку чуть позже.", "Сервіс перевантажений. Спробуйте трохи пізніше.")),
	particular(mark.RouteStalled, Unavailable, http.StatusServiceUnavailable, words(
		"This part of the service is not answering in time. Try again shortly.",
		"Эта часть сервиса не отвечает вовремя. Повторите попытку чуть позже.",
		"Ця частина сервісу не відповідає вчасно. Спробуйте трохи пізніше.")),
	particular(mark.DeadlineTooShort, Unavailable, http.StatusServiceUnavailable, words(
		"The request could not be served in the time that it allows.",
		"Запрос невозможно выполнить за отведённое время.",
		"Запит неможливо виконати за відведений час.")),
	particular(mark.RateLimited, ResourceExhausted, http.StatusTooManyRequests, words(
		"Too many requests. Try again later.", "Слишком много запросов. Повторите попытку позже.", "Забагато запитів. Спробуйте пізніше.")),
	particular(mark.RouteNotFound, NotFound, http.StatusNotFound, words(
		"There is nothing at this address.", "По этому адресу ничего нет.", "За цією адресою нічого немає.")),
	particular(mark.MethodNotAllowed, Unimplemented, http.StatusMethodNotAllowed, words(
		"This address does not take that method.", "Этот адрес не поддерживает такой метод.", "Ця адреса не підтримує такий метод.")),
	particular(mark.RequestTimeout, Aborted, http.StatusRequestTimeout, words(
		"The request did not arrive in full.", "Запрос получен не полностью.", "Запит отримано не повністю.")),
	particular(mark.RequestTooLarge, InvalidArgument, http.StatusRequestEntityTooLarge, words(
		"The request is too large.", "Запрос слишком большой.", "Запит завеликий.")),
	particular(mark.UnsupportedMediaType, InvalidArgument, http.StatusUnsupportedMediaType, words(
		"Send the request as application/json.", "Отправьте запрос в формате application/json.", "Надішліть запит у форматі application/json.")),
}

var builtinCatalog = func() *Catalog {
	c := withBuiltins(english)
	c.chooseMessages()
	return c
}()
